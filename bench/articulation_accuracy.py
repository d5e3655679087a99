"""Formants beside the truth and Praat's Burg, and how stable the articulation means are.

Run as `python -m bench.articulation_accuracy [simulated] [real] [stability]`.
"""

import sys
from itertools import product

import numpy as np
import soxr
from parselmouth import Sound
from scipy.stats import spearmanr

import fastvoice as fv
from bench import corpora
from fastvoice import simulate
from fastvoice.extraction import measure
from fastvoice.stages.formants import LENGTH, formant_analyser
from fastvoice.stages.spectra import widest_within

RATE = 16_000
CHANNELS = {
    "16 kHz": (RATE, None),
    "8 kHz": (8000, None),
    "300-3400 Hz": (8000, (300, 3400)),
}
NAMES = list(fv.catalogue("articulation"))[:488]


def ours(samples, rate=RATE, band=None):
    """Give the median F1 and F2, the row's means of them, and the audio that was analysed."""
    settings = fv.Settings.of(features="articulation", band=band)
    analyser, tracks, heard = formant_analyser(settings.formant_ceiling), [], []

    def observe(batch):
        first, last = batch.recorded()
        starts = batch.frames.voiced.nonzero()[0][::2] * 160 - LENGTH // 2 - first
        starts = starts[(starts >= 0) & (starts + LENGTH <= last - first)]
        tracks.append(analyser(batch.audio(first, last), starts))
        heard.append(batch.audio(0, len(batch.frames) * 160).copy())

    (row,) = measure(soxr.resample(samples, RATE, rate), rate, settings, observer=observe)
    model = widest_within(analyser.ranges_hz, row["bandwidth_low_hz"], row["bandwidth_high_hz"])
    median = [np.nan] * 2 if model is None else np.nanmedian(np.concatenate(tracks)[:, model], 0)
    return median, (row["f1_hz_mean"], row["f2_hz_mean"]), np.concatenate(heard)


def praat(samples):
    """Give the median and the mean F1 and F2 of Burg's method, where Praat hears voicing."""
    sound = Sound(samples.astype(float), RATE)
    pitch = sound.to_pitch_ac(0.02, 60, pitch_ceiling=500)
    burg = sound.to_formant_burg(0.02, 5, 5500, 0.025, 50)
    times = pitch.xs()[pitch.selected_array["frequency"] > 0]
    track = np.reshape([burg.get_value_at_time(n, t) for t in times for n in (1, 2)], (-1, 2))
    return np.nanmedian(track, axis=0), np.nanmean(track, axis=0)


def error_pct(found, truth):
    return 100 * np.abs(np.divide(found, truth) - 1)


def pair(values, digits=1):
    return " / ".join(f"{value:.{digits}f}" for value in values)


def simulated():
    print("Simulated /a e i o u/ at 90-250 Hz: mean error of the row's F1 / F2, in percent")
    for aspirated, (channel, (rate, band)) in product((True, False), CHANNELS.items()):
        errors = []
        for truth, f0 in product(simulate.VOWELS.values(), range(90, 251, 20)):
            voice = simulate.Voice(f0, 0.4, 2.5, 28, truth, aspirated=aspirated)
            _, mean, heard = ours(simulate.vowel(0.6, voice, snr_db=50).samples, rate, band)
            errors.append(error_pct([mean, praat(heard)[1]], [truth[0][0], truth[1][0]]))
        errors = np.array(errors)
        met = (errors[:, 0] <= 5) | (errors[:, 0] <= errors[:, 1] + 0.1)
        print(
            f"  {channel:12}{'breath' if aspirated else 'white':>7} noise:"
            f" ours {pair(errors[:, 0].mean(0))}, Praat {pair(errors[:, 1].mean(0))};"
            f" within 5%, or 0.1 points of Praat or better: {pair(met.sum(0), 0)} of {len(errors)}"
        )


def real():
    print("Italian vowels: median F1 / F2 against Praat's on the 16 kHz original")
    for vowel in "aiu":
        takes = [corpora.load(path) for path in corpora.recordings("italian", f"vowel_{vowel}")]
        reference = np.array([praat(samples)[0] for samples in takes])
        for channel, (rate, band) in CHANNELS.items():
            found = np.array([ours(samples, rate, band)[0] for samples in takes])
            known = np.isfinite(found + reference).all(axis=1)
            rho = [spearmanr(found[known, n], reference[known, n]).statistic for n in (0, 1)]
            print(
                f"  /{vowel}/ {channel:12} {known.sum()} of {len(takes)}: Spearman {pair(rho, 3)},"
                f" median difference {pair(np.median(error_pct(found, reference)[known], 0))}%"
            )


def stability():
    print("Up to 60 s of each Italian reading: the largest move of any mean, in SDs")
    changes = {
        "first sample dropped": lambda x: (x[1:], RATE),
        "last sample dropped": lambda x: (x[:-1], RATE),
        "resampled to 44.1 kHz": lambda x: (soxr.resample(x, RATE, 44_100), 44_100),
    }
    judged = [
        i for i, name in enumerate(NAMES[:122]) if not name.endswith(("21_db_mean", "22_db_mean"))
    ]
    moves = {change: [] for change in changes}

    def table(samples, rate):
        row = fv.extract(samples, rate, features="articulation")
        return np.reshape([row[name] for name in NAMES], (4, 122))[:, judged]

    for path in corpora.recordings("italian", "read"):
        samples = corpora.load(path)[: 60 * RATE]
        mean, sd, *_ = table(samples, RATE)
        for change, apply in changes.items():
            after = table(*apply(samples))[0]
            move = np.where(np.isnan(after) == np.isnan(mean), np.abs(after - mean) / sd, np.inf)
            moves[change].append(np.nanmax(move))
    for change, found in moves.items():
        print(
            f"  {change:22} median {np.median(found):.3f}, worst {max(found):.3f};"
            f" {np.sum(np.array(found) > 0.1)} of {len(found)} over 0.1"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulated, real, stability)}
    for name in sys.argv[1:] or parts:
        parts[name]()
