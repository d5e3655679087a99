"""Time and peak memory of the whole `fastvoice extract` command, at scale.

python -m bench.corpus_scale clips 20000 200000    one-second clips
python -m bench.corpus_scale cores 20000           the same with seven sets, on one core and on all
python -m bench.corpus_scale parent 20000          CPU time a row: the main process's and a worker's
python -m bench.corpus_scale manifest 1000000      the first row of a long manifest, and its memory
python -m bench.corpus_scale long 10 600           one FLAC of so many minutes, all sets
python -m bench.corpus_scale threads 1 2           the Italian corpus, after start-up
python -m bench.corpus_scale start                 one short file

Except for threads, further options go to the command: `clips 20000 --threads`.
"""

import argparse
import os
import resource
import signal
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
SEVEN = "--features", "voicing,nonlinear,voice_report,phonation,articulation,prosody,timing"
COMMAND = """
import atexit, time
from fastvoice.workflows.benchmark.machine import peak_mb
from fastvoice.cli.app import main
atexit.register(lambda: print(peak_mb(), time.process_time()))
main()
"""


def command(*arguments):
    return [sys.executable, "-c", COMMAND, "extract", *map(str, arguments), "--overwrite"]


def extract(folder, *arguments, output="table.csv"):
    """Run the command afresh, and give its wall and CPU time, and the main process's own share."""
    cpu, began = children_cpu_s(), time.perf_counter()
    ended = subprocess.run(command(*arguments, "-o", folder / output), capture_output=True)
    wall = time.perf_counter() - began
    if ended.returncode or b" 0 failed" not in ended.stderr:
        sys.exit(ended.stderr.decode())
    for path in folder.glob(f"*{output}*"):
        path.unlink()
    peak, own = map(float, ended.stdout.split())
    return {"wall s": wall, "CPU s": children_cpu_s() - cpu, "main CPU s": own, "peak MB": peak}


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def voices():
    """Give 100 s of real audio: half held vowels, half read speech."""
    halves = (np.concatenate([*map(corpora.load, corpora.sample(kind))]) for kind in corpora.KINDS)
    return np.concatenate([half[: 50 * RATE] for half in halves])


def write_clips(folder, count):
    takes = [folder / f"{index}.wav" for index in range(100)]
    for path, samples in zip(takes, np.split(voices(), 100), strict=True):
        soundfile.write(path, samples, RATE)
    for index in range(count):
        link = folder / f"clips/{index // 1000:03}/{index:06}.wav"
        link.parent.mkdir(parents=True, exist_ok=True)
        os.link(takes[index % 100], link)
    return folder / "clips"


def clips(folder, count, options):
    cost = extract(folder, write_clips(folder, count), *options)
    return [{"clips": count, **cost, "files a second": count / cost["wall s"]}]


def cores(folder, count, options):
    corpus, output = write_clips(folder, count), "table.parquet"
    one, every = (
        extract(folder, corpus, *SEVEN, *options, "-j", j, output=output) for j in (1, -1)
    )
    return [
        {"clips": count, **cost, "speed-up": one["wall s"] / cost["wall s"]}
        for cost in (one, every)
    ]


def parent(folder, count, options):
    """Take the difference from a run of 1,000 clips, which leaves start-up out."""
    corpus = write_clips(folder, count + 1000)

    def per_row(name, output, *where, workers_cpu_s=lambda: 0.0):
        costs = []
        for inputs in (corpus / "000", corpus):
            before = workers_cpu_s()
            cost = extract(folder, inputs, *SEVEN, *where, *options, output=output)
            workers = cost["CPU s"] - cost["main CPU s"] + workers_cpu_s() - before
            costs.append(np.array([cost["main CPU s"], workers]))
        main, worker = (costs[1] - costs[0]) / count * 1e6
        return {"run": name, "main, µs a row": main, "worker": worker, "ratio": worker / main}

    rows = [per_row(name, f"table.{name.lower()}", "--processes") for name in ("Parquet", "CSV")]
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        where = "--scheduler", cluster.scheduler_address
        extract(folder, corpus / "000", *SEVEN, *where)  # Loads the kernels.

        def dask_cpu_s():
            return sum(client.run(time.process_time).values())

        return [*rows, per_row("Dask, Parquet", "table.parquet", *where, workers_cpu_s=dask_cpu_s)]


def manifest(folder, count, options):
    """Run for 30 s on a manifest as wide as Common Voice's, whose rows are excerpts."""
    write_clips(folder, 0)
    with (folder / "m.tsv").open("w") as file:
        file.write("client_id\tpath\tsentence\tup_votes\tage\tgender\toffset\tduration\n")
        for row in range(count):
            sentence = f"Sentence {row}, which is about as long as a read one is."
            file.write(
                f"{row // 50:0128x}\t{row % 100}.wav\t{sentence}\t2\tfifties\tmale\t0.1\t0.8\n"
            )
    partial, began = folder / "table.csv.partial", time.perf_counter()
    words = command(folder / "m.tsv", *options, "-o", folder / "table.csv")
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while not partial.exists() or partial.read_bytes().count(b"\n") < 2:
            time.sleep(0.02)
        first = time.perf_counter() - began
        time.sleep(30)
        process.send_signal(signal.SIGINT)
        peak = float(process.communicate()[0].split()[0])
    return [{"rows": count, "first row after s": first, "peak MB": peak}]


def long(folder, minutes, options):
    samples = voices()
    with soundfile.SoundFile(folder / "long.flac", "w", RATE, 1, "PCM_16") as file:
        while left := minutes * 60 * RATE - file.frames:
            file.write(samples[:left])
    cost = extract(folder, folder / "long.flac", "--features", "all", *options)
    return [{"minutes": minutes, **cost, "CPU ms a second": cost["CPU s"] / minutes / 0.06}]


def threads(folder, jobs, _):
    """Time the corpus once loaded, since start-up is serial."""
    manifest = corpora.DATA / "italian/manifest.csv"
    fv.extract(corpora.recordings()[0])
    began, cpu = time.perf_counter(), time.process_time()
    table = fv.extract_corpus(manifest, output=folder / "table.csv", jobs=jobs, processes=False)
    wall, cpu = time.perf_counter() - began, time.process_time() - cpu
    whole = len(table.dropna(subset=["voiced_ratio", "rpde", "dfa_alpha"]))
    return [{"threads": jobs, "wall s": wall, "CPU s": cpu, "rows with all measures": whole}]


def start(folder, _, options):
    soundfile.write(folder / "a.wav", voices()[: 3 * RATE], RATE)
    runs = (extract(folder, folder / "a.wav", *options) for _ in range(4))
    return [min(runs, key=lambda cost: cost["wall s"])]


def main():
    cases = {case.__name__: case for case in (clips, cores, parent, manifest, long, threads, start)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("sizes", type=int, nargs="*", default=[1])
    arguments, options = parser.parse_known_args()
    rows = []
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            rows += cases[arguments.case](Path(folder), size, options)
    print(markdown(pd.DataFrame(rows).round(2)))


if __name__ == "__main__":
    main()
