"""The jobs on which tools are compared: how each tool does one, and which values they share."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import fastvoice as fv
from bench import peers
from bench.clips import SERIES_S

OURS = "fastvoice"


class Tool(NamedTuple):
    """`run(clip)` is timed; `read(output)` then gives values under our column names."""

    run: Callable
    read: Callable = dict


class Job(NamedTuple):
    tools: dict[str, Tool]
    options: dict | None = None  # For a job that gives a row, the settings that select it.
    longest_s: float = np.inf  # How much of each clip it looks at.


def _row_job(peer_tools, **options):
    ours = Tool(lambda clip: fv.extract(clip.path, **options))
    return Job({OURS: ours, **peer_tools}, options)


def _on_samples(run, read):
    return Tool(lambda clip: run(clip.samples, clip.rate), read)


def _series_job(name, **runs):
    tools = {
        tool: Tool(lambda clip, run=run: run(clip.series), lambda value: {name: value})
        for tool, run in runs.items()
    }
    return Job(tools, longest_s=SERIES_S)


def _track_values(f0):
    voiced = f0[f0 > 0]
    median = np.median(voiced) if len(voiced) else np.nan
    return {"median F0 (Hz)": median, "voiced frames (%)": 100 * len(voiced) / len(f0)}


def _output_level(samples):
    return {"output level (dBFS)": 10 * np.log10(np.mean(np.square(samples)) + 1e-20)}


def _smile_values(row):
    return {
        "f0_mean_hz": 27.5 * 2 ** (row["F0semitoneFrom27.5Hz_sma3nz_amean"] / 12),
        "jitter_local_pct": 100 * row["jitterLocal_sma3nz_amean"],
        "shimmer_db": row["shimmerLocaldB_sma3nz_amean"],
        "f1_hz_mean": row["F1frequency_sma3nz_amean"],
        "f2_hz_mean": row["F2frequency_sma3nz_amean"],
    }


def _disvoice(sets):
    ours = {
        "avg Jitter": "jitter_pct_mean",
        "avg Shimmer": "shimmer_pct_mean",
        "avg F1": "f1_hz_mean",
        "avg F2": "f2_hz_mean",
        "F0avg": "f0_mean_hz",
        "F0std": "f0_sd_hz",
    }

    def read(rows):
        return {ours[k]: v for row in rows.values() for k, v in row.items() if k in ours}

    tool = Tool(lambda clip: peers.disvoice(clip.path, sets.split(",")), read)
    return _row_job({"DisVoice": tool}, features=sets)


def _praat_report(cpps):
    run = partial(peers.praat_voice_measures, cpps=cpps)
    return _row_job(
        {"Praat": Tool(lambda clip: run(clip.path))}, features="voice_report", cpps=cpps
    )


_SMILE = {"openSMILE": Tool(lambda clip: peers.opensmile_egemaps(clip.path), _smile_values)}
_TRACKERS = {"Praat": peers.praat_pitch, "RAPT": peers.rapt_pitch, "SwiftF0": peers.swift_pitch}

JOBS = {
    "pitch": Job(
        {OURS: _on_samples(fv.pitch, lambda track: _track_values(track.f0))}
        | {
            name: _on_samples(run, lambda track: _track_values(track[1]))
            for name, run in _TRACKERS.items()
        }
    ),
    "RPDE": _series_job("rpde", fastvoice=fv.rpde, pyrpde=peers.pyrpde),
    "DFA": _series_job("dfa_alpha", fastvoice=fv.dfa, MFDFA=peers.mfdfa),
    "enhance": Job(
        {
            OURS: _on_samples(fv.enhance, _output_level),
            "logmmse": _on_samples(peers.logmmse, _output_level),
        }
    ),
    "default sets": _row_job(_SMILE, features="voicing,nonlinear"),
    "all sets": _row_job(_SMILE, features="all"),
    "voice_report": _praat_report(cpps=True),
    "voice_report without CPPS": _praat_report(cpps=False),
    "phonation": _disvoice("phonation"),
    "articulation": _disvoice("articulation"),
    "prosody": _disvoice("prosody"),
    "phonation + articulation + prosody": _disvoice("phonation,articulation,prosody"),
    "voicing": _row_job({}, features="voicing"),
    "nonlinear": _row_job({}, features="nonlinear"),
    "timing": _row_job({}, features="timing"),
}
