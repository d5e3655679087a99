"""Score enhancement beside the `logmmse` package: python -m bench.enhancement_quality

Speech is mixed with noise at 0 to 15 dB, after half a second of the noise alone, which the package
needs. Our settings were chosen on Italian speech; FDA, ARCTIC and the cafe noise only score them.
"""

import warnings
from itertools import cycle

import numpy as np
import pandas as pd
from pesq import pesq
from pystoi import stoi

import fastvoice as fv
from bench import corpora
from bench.tables import markdown
from fastvoice.workflows.benchmark.peers import others

RATE = 16_000
LEAD = RATE // 2
TAIL = 480  # The package's output is up to this much short, so no tool is scored there.
SNRS_DB = (0, 5, 10, 15)
TOOLS = {
    "fastvoice": fv.enhance,
    'fastvoice, noise="first"': lambda x, rate: fv.enhance(x, rate, noise="first"),
    "logmmse": others.logmmse,
}


def db(x):
    return 10 * np.log10(np.mean(np.square(x, dtype=float)))


def loud_part(x):
    power = x[: len(x) // 320 * 320].reshape(-1, 320).var(axis=1)
    loud = np.flatnonzero(power > power.mean() / 2)
    return x[320 * loud[0] : 320 * loud[-1]]


def mixtures():
    """Give the name of a noise, clean speech that starts at `LEAD`, and their mixture."""
    rng = np.random.default_rng(0)
    noises = {"white": rng.standard_normal(30 * RATE)}
    noises |= {n: corpora.load(corpora.DATA / f"noise/{n}.flac") for n in ("street", "cafe")}
    paths = [
        *sorted(corpora.DATA.glob("pitch/fda/*.flac"))[::8][:12],
        *sorted(corpora.DATA.glob("pitch/arctic/*.flac"))[::4],
    ]
    for path, snr_db in zip(paths, cycle(SNRS_DB)):
        voice = corpora.load(path)
        voice = voice[np.argmax(np.abs(voice - voice.mean()) > voice.std()) :] - voice.mean()
        clean = np.concatenate([np.zeros(LEAD), voice])
        for name, noise in noises.items():
            part = noise[rng.integers(len(noise) - len(clean)) :][: len(clean)]
            noisy = clean + part * voice.std() / part.std() / 10 ** (snr_db / 20)
            yield name, clean, noisy.astype(np.float32)


def score(enhance, clean, noisy):
    end = len(clean) - TAIL

    def snr_gain(opening, first):
        enhanced = enhance(np.concatenate([opening, noisy[LEAD:]]), RATE)
        scored = enhanced[len(opening) - (LEAD - first) :][: end - first]
        return db((noisy - clean)[first:end]) - db(scored - clean[first:end])

    enhanced = enhance(noisy, RATE)[:end]
    usual = snr_gain(noisy[:LEAD], LEAD)
    return {
        "SNR gain, dB": snr_gain(noisy[:LEAD], 0),
        "PESQ": pesq(RATE, clean[:end], enhanced, "wb"),
        "STOI": stoi(clean[:end], enhanced, RATE),
        "opening on speech, dB": snr_gain(noisy[:0], LEAD) - usual,
        "opening on zeros, dB": snr_gain(0 * noisy[:LEAD], LEAD) - usual,
    }


def vowel_levels():
    italian = [corpora.load(path) for path in corpora.recordings("italian", "vowel")]
    groups = {
        "Italian": italian,
        "Italian, trimmed": [*map(loud_part, italian)],
        "telephone": [*map(corpora.load, corpora.recordings("phone"))],
    }
    for name, vowels in groups.items():
        changes = np.array([db(fv.enhance(x, RATE)) - db(x) for x in vowels])
        worst = changes[np.abs(changes).argmax()]
        yield {"held vowels": name, "files": len(vowels), "largest change of level, dB": worst}


def main():
    warnings.filterwarnings("ignore", "even the quietest")
    scores = pd.DataFrame(
        {"noise": noise, "tool": tool, **score(enhance, clean, noisy)}
        for noise, clean, noisy in mixtures()
        for tool, enhance in TOOLS.items()
    )
    scores = pd.concat([scores, scores.assign(noise="all")])
    means = scores.groupby(["noise", "tool"], sort=False).mean().round(3).reset_index()
    print(markdown(means), markdown(pd.DataFrame(vowel_levels()).round(2)), sep="\n\n")


if __name__ == "__main__":
    main()
