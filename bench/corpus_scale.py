"""Time and peak memory of the whole `fastvoice extract` command, at scale.

python -m bench.corpus_scale clips 20000 200000    one-second clips
python -m bench.corpus_scale long 10 600           one FLAC of so many minutes, all sets
python -m bench.corpus_scale threads 1 2           the Italian corpus, after start-up
python -m bench.corpus_scale start                 one short file

Except for threads, further options go to the command: `clips 20000 --processes`.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import fastvoice as fv
from bench import corpora
from bench.tables import markdown

RATE = 16_000
COMMAND = """
import atexit
from bench.machine import peak_mb
from fastvoice.cli.app import main
atexit.register(lambda: print(peak_mb()))
main()
"""


def extract(folder, *arguments):
    """Run the command afresh, and give its wall time, CPU time and main process's peak memory."""
    arguments = "extract", *map(str, arguments), "-o", str(folder / "table.csv"), "--overwrite"
    cpu, began = children_cpu_s(), time.perf_counter()
    ended = subprocess.run([sys.executable, "-c", COMMAND, *arguments], capture_output=True)
    wall = time.perf_counter() - began
    if ended.returncode or b" 0 failed" not in ended.stderr:
        sys.exit(ended.stderr.decode())
    return {"wall s": wall, "CPU s": children_cpu_s() - cpu, "peak MB": float(ended.stdout)}


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def voices():
    """Give 100 s of real audio: half held vowels, half read speech."""
    halves = (np.concatenate([*map(corpora.load, corpora.sample(kind))]) for kind in corpora.KINDS)
    return np.concatenate([half[: 50 * RATE] for half in halves])


def clips(folder, count, options):
    takes = [folder / f"{index}.wav" for index in range(100)]
    for path, samples in zip(takes, np.split(voices(), 100), strict=True):
        soundfile.write(path, samples, RATE)
    for index in range(count):
        link = folder / f"clips/{index // 1000:03}/{index:06}.wav"
        link.parent.mkdir(parents=True, exist_ok=True)
        os.link(takes[index % 100], link)
    cost = extract(folder, folder / "clips", *options)
    return {"clips": count, **cost, "files a second": count / cost["wall s"]}


def long(folder, minutes, options):
    samples = voices()
    with soundfile.SoundFile(folder / "long.flac", "w", RATE, 1, "PCM_16") as file:
        while left := minutes * 60 * RATE - file.frames:
            file.write(samples[:left])
    cost = extract(folder, folder / "long.flac", "--features", "all", *options)
    return {"minutes": minutes, **cost, "CPU ms a second": cost["CPU s"] / minutes / 0.06}


def threads(folder, jobs, _):
    """Time the corpus once loaded, since start-up is serial."""
    manifest = corpora.DATA / "italian/manifest.csv"
    fv.extract(corpora.recordings()[0])
    began, cpu = time.perf_counter(), time.process_time()
    table = fv.extract_corpus(manifest, output=folder / "table.csv", jobs=jobs)
    wall, cpu = time.perf_counter() - began, time.process_time() - cpu
    whole = len(table.dropna(subset=["voiced_ratio", "rpde", "dfa_alpha"]))
    return {"threads": jobs, "wall s": wall, "CPU s": cpu, "rows with all measures": whole}


def start(folder, _, options):
    soundfile.write(folder / "a.wav", voices()[: 3 * RATE], RATE)
    runs = (extract(folder, folder / "a.wav", *options) for _ in range(4))
    return min(runs, key=lambda cost: cost["wall s"])


def main():
    cases = {case.__name__: case for case in (clips, long, threads, start)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("sizes", type=int, nargs="*", default=[1])
    arguments, options = parser.parse_known_args()
    rows = []
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(cases[arguments.case](Path(folder), size, options))
    print(markdown(pd.DataFrame(rows).round(2)))


if __name__ == "__main__":
    main()
