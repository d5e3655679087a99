"""The reference tools, each called with its fair settings on one core.

Each imports its package when first called, and raises ImportError if that is missing.
"""

import importlib.util
import re
import sys
import types
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from unittest import mock

import numpy as np
import soundfile
import soxr

DFA_SCALES = np.arange(50, 200, 20)


@contextmanager
def _standing_in(*modules):
    """Supply empty modules that a peer imports and then does not use."""
    absent = [module for module in modules if module not in sys.modules]
    for module in absent:
        sys.modules[module] = types.ModuleType(module)
        sys.modules[module].Tensor = type("Tensor", (), {})
    try:
        yield
    finally:
        for module in absent:
            del sys.modules[module]


def _sound(source, rate=None):
    from parselmouth import Sound

    return Sound(str(source)) if rate is None else Sound(np.asarray(source, float), rate)


def praat_pitch(samples, rate):
    """Times and F0 (0 where unvoiced) by autocorrelation, in Praat's own range of 75-600 Hz."""
    track = _sound(samples, rate).to_pitch_ac(time_step=0.01)
    return track.xs(), track.selected_array["frequency"]


def rapt_pitch(samples, rate):
    with _standing_in("pkg_resources"):
        import pysptk

    scaled = np.asarray(samples, np.float32) * 32767
    f0 = pysptk.rapt(scaled, rate, rate // 100, min=60, max=500)
    return np.arange(len(f0)) * (rate // 100) / rate + 0.007, f0


@cache
def _swift():
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1)


def swift_pitch(samples, rate):
    track = _swift().detect(np.asarray(samples, np.float32), rate, fmin=60, fmax=500)
    return track.timestamps, np.where(track.confidence >= 0.5, track.pitch_hz, 0)


def praat_voice_report(source, rate=None, *, cpps=False):
    """Praat's voice report as text, and CPPS in dB (NaN unless asked), of a path or an array."""
    from parselmouth.praat import call

    sound = _sound(source, rate)
    track = sound.to_pitch_cc(time_step=0.01, pitch_floor=60, pitch_ceiling=500)
    pulses = call([sound, track], "To PointProcess (cc)")
    report = call([sound, track, pulses], "Voice report", 0, 0, 60, 500, 1.3, 1.6, 0.03, 0.45)
    voiced = track.xs()[track.selected_array["frequency"] > 0]
    if not cpps or len(voiced) < 2 or voiced[-1] - voiced[0] < 0.11:
        return report, np.nan
    part = sound.extract_part(voiced[0], voiced[-1])
    cepstrogram = call(part, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    search = (60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    return report, call(cepstrogram, "Get CPPS", "no", 0.01, 0.001, *search)


# Our column for each line of Praat's report, and the factor that gives our unit.
PRAAT_LINES = {
    "jitter_local_pct": ("Jitter (local)", 1),
    "jitter_absolute_us": ("Jitter (local, absolute)", 1e6),
    "jitter_rap_pct": ("Jitter (rap)", 1),
    "jitter_ppq5_pct": ("Jitter (ppq5)", 1),
    "jitter_ddp_pct": ("Jitter (ddp)", 1),
    "shimmer_local_pct": ("Shimmer (local)", 1),
    "shimmer_db": ("Shimmer (local, dB)", 1),
    "shimmer_apq3_pct": ("Shimmer (apq3)", 1),
    "shimmer_apq5_pct": ("Shimmer (apq5)", 1),
    "shimmer_apq11_pct": ("Shimmer (apq11)", 1),
    "shimmer_dda_pct": ("Shimmer (dda)", 1),
    "hnr_db": ("Mean harmonics-to-noise ratio", 1),
    "pitch_median_hz": ("Median pitch", 1),
    "pitch_mean_hz": ("Mean pitch", 1),
    "pitch_sd_hz": ("Standard deviation", 1),
    "pitch_min_hz": ("Minimum pitch", 1),
    "pitch_max_hz": ("Maximum pitch", 1),
    "voice_breaks": ("Number of voice breaks", 1),
    "voice_breaks_pct": ("Degree of voice breaks", 1),
}


def parse_voice_report(report):
    """Read the text of Praat's report into our columns and units, NaN where it is undefined."""
    lines = dict(re.findall(r"^ +([^:\n]+): (-?\d[\d.eE+-]*)", report, re.MULTILINE))
    return {
        name: float(lines.get(line, "nan")) * scale for name, (line, scale) in PRAAT_LINES.items()
    }


def praat_voice_measures(source, rate=None, *, cpps=False):
    """Praat's voice report and CPPS, as a dict under our column names."""
    report, cpps_db = praat_voice_report(source, rate, cpps=cpps)
    return parse_voice_report(report) | {"cpps_db": cpps_db}


@cache
def _smile():
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


def opensmile_egemaps(source, rate=None):
    """The 88 eGeMAPSv02 functionals of a path or an array, at the 16 kHz that they assume."""
    if rate is None:
        source, rate = soundfile.read(source, dtype="float32")
    samples = source if source.ndim == 1 else source.mean(axis=1)
    if rate != 16_000:
        samples = soxr.resample(samples, rate, 16_000)
    return _smile().process_signal(samples, 16_000).iloc[0]


@cache
def _disvoice(name):
    """Load one extractor without the package's `__init__`, which needs an old SciPy and torch."""
    spec = importlib.util.find_spec("disvoice")
    if spec is None:
        raise ImportError("disvoice is missing: pip install --no-deps disvoice==0.1.10")
    sys.modules.setdefault("disvoice", importlib.util.module_from_spec(spec))
    with (
        _standing_in("torch", "kaldi_io", "pkg_resources"),
        mock.patch.object(sys, "path", list(sys.path)),
    ):
        return getattr(import_module(f"disvoice.{name}"), name.title())()


def disvoice(wav_path, sets=("phonation", "articulation", "prosody")):
    """DisVoice's static features of a WAV file, as one Series per set."""
    return {
        name: _disvoice(name).extract_features_file(str(wav_path), fmt="dataframe").iloc[0]
        for name in sets
    }


def logmmse(samples, rate):
    with np.errstate():  # Importing it makes NumPy raise on every floating-point condition.
        from logmmse import logmmse

        np.seterr(all="ignore")
        return logmmse(np.asarray(samples, np.float32), rate)


def pyrpde(series, dimension=4, delay=50, radius=0.2, max_period=1000):
    from pyrpde import rpde

    series = np.asarray(series, np.float32)
    return rpde(series, dimension, delay, radius, max_period, parallel=False)[0]


def mfdfa(series, scales=DFA_SCALES):
    from MFDFA import MFDFA

    lags, fluctuations = MFDFA(np.asarray(series, float), np.asarray(scales), order=1, q=2)
    return np.polyfit(np.log(lags), np.log(fluctuations[:, 0]), 1)[0]
