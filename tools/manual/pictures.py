"""Draw every picture in the manual, from simulated audio. The numbers in them are measured."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image
from scipy import signal

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp._frames import runs
from fastvoice.dsp.frames import FRAME_RATE, RATE
from fastvoice.simulate import HEALTHY, Simulated, Voice
from fastvoice.workflows.report.plots import COLOURS
from fastvoice.workflows.report.recording import draw as draw_plot
from fastvoice.workflows.report.sketch import sketches
from tools.manual import DOCS

BLUE, RED, GREEN, *_ = COLOURS
GREY = "#7a8594"
HOARSE = Voice(jitter_pct=2, shimmer_pct=8, hnr_db=11, aspirated=True)
_WIDTH_PIXELS = 980
PICTURES: dict[str, Callable[[], Figure]] = {}


def picture(draw: Callable[[], Figure]) -> Callable[[], Figure]:
    PICTURES[draw.__name__.replace("_", "-")] = draw
    return draw


def refresh(folder: Path = DOCS / "pictures") -> None:
    for name, draw in PICTURES.items():
        drawn = io.BytesIO()
        figure = draw()
        figure.savefig(drawn, dpi=_WIDTH_PIXELS / figure.get_figwidth())
        # A small palette makes the file a fraction of the size.
        image = Image.open(drawn).convert("RGB").quantize(96, Image.Quantize.MAXCOVERAGE)
        image.save(folder / f"{name}.png", optimize=True)


def _grid(rows: int, columns: int, height: float, **sharing: str) -> tuple[Figure, np.ndarray]:
    figure = Figure((7, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure, grid


def _compared(
    takes: dict[str, Simulated],
    features: str,
    caption: str,
    *rows: Callable[[Axes, Simulated], None],
) -> Figure:
    """Draw a column for each take, headed by its name and by `caption` filled with its measures."""
    figure, grid = _grid(len(rows), len(takes), 0.7 + 1.7 * len(rows), sharex="row", sharey="row")
    for column, (name, take) in zip(grid.T, takes.items(), strict=True):
        measures = fv.extract(take.samples, RATE, features=features)
        column[0].set_title(f"{name}\n{caption.format_map(measures)}", fontsize=10)
        for axes, draw in zip(column, rows, strict=True):
            draw(axes, take)
    for axes in grid[:, 1:].flat:
        axes.set_ylabel("")
    return figure


def _vowels(disordered: Voice = HOARSE, name: str = "Hoarse") -> dict[str, Simulated]:
    return {"Healthy": simulate.vowel(2), name: simulate.vowel(2, disordered)}


def _bars(axes: Axes, marks: dict[str, tuple[ArrayLike, str]]) -> None:
    """Draw a named row of bars under a waveform for each mask of frames, in its colour."""
    heights = -1.3 - 0.4 * np.arange(len(marks))
    for height, (mask, colour) in zip(heights, marks.values(), strict=True):
        spans = (runs(np.asarray(mask, dtype=bool)) - 0.5) / FRAME_RATE
        axes.barh(height, np.diff(spans).ravel(), 0.25, spans[:, 0], color=colour)
    axes.set_yticks(heights, list(marks))
    axes.tick_params(left=False)


def _waveform(axes: Axes, take: Simulated) -> None:
    times = np.arange(len(take.samples)) / RATE
    axes.plot(times, take.samples / np.abs(take.samples).max(), color=GREY, linewidth=0.4)
    axes.set(xlabel="time (s)", yticks=[], xlim=(0, times[-1]))
    axes.spines["left"].set_visible(False)


def _speech_and_voicing(axes: Axes, take: Simulated) -> None:
    _waveform(axes, take)
    frames = fv.pitch(take.samples, RATE)
    _bars(axes, {"voiced": (frames.voiced, BLUE), "speech": (frames.speech, GREEN)})


def _spectrogram(axes: Axes, take: Simulated) -> None:
    look = {"cmap": "Greys", "vmin": -88, "vmax": -45, "interpolation": "nearest"}
    axes.specgram(take.samples, NFFT=128, Fs=RATE, noverlap=0, **look)
    axes.set(xlabel="time (s)", ylabel="frequency (Hz)", ylim=(0, 5000))


def _contour(axes: Axes, take: Simulated) -> None:
    frames = fv.pitch(take.samples, RATE)
    axes.plot(frames.times, frames.f0, color=BLUE, linewidth=1.5)
    axes.set(xlabel="time (s)", ylabel="F0 (Hz)")


@picture
def recording() -> Figure:
    take = simulate.speech(4, seed=3)
    row = fv.extract(take.samples, RATE, features="all")
    figure, grid = _grid(3, 1, 4, sharex="all")
    for axes, draw in zip(grid.flat, (_speech_and_voicing, _spectrogram, _contour), strict=True):
        draw(axes, take)
        axes.label_outer()
    title = (
        "voiced ratio {voiced_ratio:.2f}    jitter {jitter_local_pct:.2f}%    "
        "HNR {hnr_db:.0f} dB    {syllable_rate_hz:.1f} syllables a second"
    )
    figure.suptitle(title.format_map(row), fontsize=10)
    figure.align_ylabels()
    return figure


@picture
def pitch() -> Figure:
    def against_truth(axes: Axes, take: Simulated) -> None:
        times = np.arange(0, len(take.samples) / RATE, 0.002)
        axes.plot(times, take.f0_at(times), color="#f2b98f", linewidth=4)
        _contour(axes, take)

    takes = {
        "Healthy, in quiet": simulate.speech(2.2, seed=1),
        "Hoarse, in loud noise": simulate.speech(2.2, HOARSE, seed=1, snr_db=5),
    }
    return _compared(takes, "prosody", "mean F0 {f0_mean_hz:.0f} Hz", against_truth)


@picture
def voicing() -> Figure:
    takes = {
        "Healthy": simulate.speech(2.5, consonant_s=0.12, seed=2),
        "Voicing spreads into consonants": simulate.speech(2.5, consonant_s=0.045, seed=2),
    }
    return _compared(takes, "voicing", "voiced ratio {voiced_ratio:.2f}", _speech_and_voicing)


@picture
def nonlinear() -> Figure:
    def series(take: Simulated) -> np.ndarray:
        samples = soxr.resample(take.samples, RATE, 25_000)
        return samples / np.percentile(np.abs(samples), 99.5)

    def returns(axes: Axes, take: Simulated) -> None:
        counts = fv.recurrence_histogram(series(take))
        axes.plot(np.arange(len(counts)) / 25, 100 * counts / counts.sum(), color=BLUE)
        axes.set(xlabel="time until the sound repeats (ms)", ylabel="returns (%)")

    def fluctuation(axes: Axes, take: Simulated) -> None:
        scales = np.arange(50, 200, 20)
        curve = fv.fluctuation_curve(series(take), scales=scales)
        axes.plot(np.log2(scales / 25), np.log2(curve / curve[0]), "o-", color=BLUE)
        axes.set_xticks([1, 2, 3], ["2", "4", "8"])
        axes.set_yticks([0, 1], ["1", "2"])
        axes.set(xlabel="window (ms)", ylabel="fluctuation")

    takes = _vowels(replace(HOARSE, aspirated=False))
    caption = "RPDE {rpde:.2f}, DFA alpha {dfa_alpha:.2f}"
    return _compared(takes, "nonlinear", caption, returns, fluctuation)


@picture
def voice_quality() -> Figure:
    def periods(axes: Axes, take: Simulated) -> None:
        found = fv.cycles(take.samples, RATE)
        axes.plot(found["time_s"], 1000 * found["period_s"], ".", color=BLUE, markersize=3)
        axes.set(xlabel="time (s)", ylabel="period (ms)")

    def cycles(axes: Axes, take: Simulated) -> None:
        _waveform(axes, take)
        axes.lines[0].set_linewidth(0.9)
        axes.set_xlim(1, 1.05)

    caption = (
        "jitter {jitter_local_pct:.1f}%, shimmer {shimmer_local_pct:.0f}%, HNR {hnr_db:.0f} dB"
    )
    return _compared(_vowels(), "voice_report", caption, cycles, periods)


@picture
def articulation() -> Figure:
    def mean_onset(axes: Axes, take: Simulated) -> None:
        found = fv.transition_spectrograms(take.samples, RATE)
        image = found.spectrograms[found.kinds == "onset"].mean(axis=0)
        reach = 1000 * found.lags[-1]
        extent = (-reach, reach, 0, found.frequencies[-1])
        axes.imshow(image, "Greys", vmin=-60, vmax=5, aspect="auto", origin="lower", extent=extent)
        axes.axvline(0, color=RED)
        axes.set(xlabel="time from the start of voicing (ms)", ylabel="frequency (Hz)")

    takes = {
        "Healthy": simulate.syllables(5, 4),
        "Hoarse, with short closures": simulate.syllables(9, 4, HOARSE),
    }
    return _compared(
        takes, "articulation", "Bark band 17: {onset_bark17_db_mean:.0f} dB", mean_onset
    )


@picture
def prosody() -> Figure:
    takes = {
        "Healthy": simulate.speech(5, intonation_st=3, pause_s=0.35, seed=1),
        "Monotone, with long pauses": simulate.speech(5, intonation_st=0.5, pause_s=0.9, seed=1),
    }
    caption = "F0 SD {f0_sd_st:.1f} semitones, pauses {pause_duration_mean_ms:.0f} ms"
    return _compared(takes, "prosody", caption, _contour)


@picture
def timing() -> Figure:
    takes = {
        "Healthy": simulate.syllables(6.5, 3, irregularity_pct=3),
        "Slow and irregular": simulate.syllables(4, 3, irregularity_pct=25, seed=1),
    }
    caption = "{syllable_rate_hz:.1f} a second, varying by {syllable_interval_cv_pct:.0f}%"
    return _compared(takes, "timing", caption, _waveform)


@picture
def enhancement() -> Figure:
    noisy = simulate.speech(2.5, snr_db=10)
    takes = {"Noisy": noisy, "Enhanced": replace(noisy, samples=fv.enhance(noisy.samples, RATE))}
    return _compared(takes, "voicing", "SNR {snr_db:.0f} dB", _spectrogram)


def _at_the_clinic() -> Simulated:
    """Simulate a distant examiner, a cue, and then the patient's speech."""
    examiner = 0.1 * simulate.speech(1.8, replace(HEALTHY, f0_hz=210), seed=5).samples
    cue = 0.1 * np.sin(2 * np.pi * 440 * np.arange(RATE // 3) / RATE)
    patient = simulate.speech(4, seed=3, snr_db=70)
    sound = np.concatenate([examiner, cue, np.zeros(RATE // 4), patient.samples])
    return replace(patient, samples=sound + np.random.default_rng(0).normal(0, 1e-4, len(sound)))


@picture
def main_talker() -> Figure:
    take = _at_the_clinic()
    tracks = fv.tracks(take.samples, ["speech", "excluded"], sample_rate=RATE)
    row = fv.extract(take.samples, RATE)
    figure, grid = _grid(1, 1, 2.2)
    _waveform(grid[0, 0], take)
    _bars(grid[0, 0], {"left out": (tracks["excluded"], RED), "speech": (tracks["speech"], GREEN)})
    title = f"An examiner, a beep, and then the patient: {row['excluded_s']:.1f} s are left out"
    figure.suptitle(title, fontsize=10)
    return figure


@picture
def plot() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder, "simulated.wav"), _at_the_clinic().samples, RATE)
        ((sketch, result),) = sketches(path, fv.Settings())
    return draw_plot(sketch, result, path.name)


@picture
def egemaps() -> Figure:
    def loudness(axes: Axes, take: Simulated) -> None:
        tracks = fv.tracks(take.samples, ["loudness"], sample_rate=RATE)
        axes.plot(tracks["time_s"], tracks["loudness"], color=BLUE)
        axes.set(xlabel="time (s)", ylabel="loudness")

    takes = {
        "Healthy": simulate.speech(3, consonant_s=0.11, seed=1),
        "Hoarse and monotone": simulate.speech(3, HOARSE, intonation_st=0.5, seed=1),
    }
    caption = "HNR {HNRdBACF_sma3nz_amean:.0f} dB, {loudnessPeaksPerSec:.1f} peaks a second"
    return _compared(takes, "egemaps", caption, loudness, _contour)


@picture
def tremor() -> Figure:
    takes = _vowels(replace(HEALTHY, vibrato_pct=4, tremolo_pct=20), "With tremor")
    caption = (
        "depth {tremor_f0_depth_pct:.1f}% in F0, {tremor_amplitude_depth_pct:.0f}% in amplitude"
    )
    return _compared(takes, "tremor", caption, _contour, _waveform)


@picture
def glottal() -> Figure:
    def spectrum(axes: Axes, take: Simulated) -> None:
        hz, power = signal.welch(take.samples, RATE, nperseg=2048)
        shown = hz < 1500
        axes.plot(hz[shown], 10 * np.log10(power[shown] / power.max()), color=BLUE)
        axes.set(xlabel="frequency (Hz)", ylabel="level (dB)")

    voice = replace(HEALTHY, hnr_db=12, open_quotient=0.85, alternation=0.35)
    caption = "GNE {gne:.2f}, H1-H2 {h1_h2_db:.0f} dB, SHR {shr_db:.0f} dB"
    return _compared(_vowels(voice, "Breathy, with period doubling"), "glottal", caption, spectrum)


@picture
def vowel_space() -> Figure:
    corners = np.array([simulate.VOWELS[name] for name in "aiu"])
    figure, grid = _grid(1, 2, 2.8, sharex="all", sharey="all")
    for axes, (name, reach) in zip(grid.flat, (("Healthy", 1), ("Centralised", 0.6)), strict=True):
        tracts = corners.mean(axis=0) + reach * (corners - corners.mean(axis=0))
        voices = (replace(HEALTHY, formants=tuple(map(tuple, tract))) for tract in tracts)
        takes = [(simulate.vowel(1, voice).samples, RATE) for voice in voices]
        table = fv.extract_corpus(takes, features="articulation")
        space = fv.vowel_space(table.assign(speaker=name, task=list("aiu"))).iloc[0]
        f1, f2 = table["f1_hz_median"], table["f2_hz_median"]
        axes.fill(f2, f1, facecolor="#d5e6f2", edgecolor=BLUE)
        for vowel, place in zip("aiu", zip(f2, f1, strict=True), strict=True):
            offset = (0, -12 if vowel == "a" else 4)
            axes.annotate(f"/{vowel}/", place, offset, textcoords="offset points", ha="center")
        axes.set_title(f"{name}\nFCR {space['fcr']:.2f}", fontsize=10)
        axes.set(xlabel="F2 (Hz)", xlim=(2500, 600), ylim=(820, 220))
    grid[0, 0].set_ylabel("F1 (Hz)")
    return figure
