"""Make `weights.npz` from the Italian recordings, wind noise and simulations.

The first round learns the templates and the scorer. The second goes on, more gently, with fresh
scenes that also hold harder cases.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from bench.corpora import DATA, load
from fastvoice.dsp.pitch.tracker import WEIGHTS_PATH
from tools.training import voices
from tools.training.fitting import Scenes, examples, fit
from tools.training.network import Network
from tools.training.scenes import Studio
from tools.training.templates import fit_templates

Layers = dict[str, np.ndarray]

SEED = 0
HELD_OUT_SCENES = 300


def _studio(speakers: pd.DataFrame, noise: str, scenes: int, seed: int, hard: bool) -> Studio:
    recorded = load(DATA / "noise" / f"{noise}.flac")
    return Studio(np.random.default_rng(seed), speakers, recorded, scenes, hard)


def _held_out(italian: pd.DataFrame, templates: np.ndarray, hard: bool) -> Scenes:
    studio = _studio(italian[italian.development], "street", HELD_OUT_SCENES, SEED + 1, hard)
    return examples(studio, templates, HELD_OUT_SCENES)


def first_round(italian: pd.DataFrame, scenes: int) -> Layers:
    studio = _studio(italian[~italian.development], "wind", scenes, SEED, hard=False)
    templates = fit_templates(studio, scenes // 4)
    training, network = examples(studio, templates, scenes), Network()
    fit(
        network,
        training,
        _held_out(italian, templates, hard=False),
        epochs=14,
        rate=0.015,
        seed=SEED,
    )
    return {"templates": templates, **network.arrays()}


def second_round(italian: pd.DataFrame, scenes: int, layers: Layers) -> Layers:
    studio = _studio(italian[~italian.development], "wind", scenes, SEED + 2, hard=True)
    templates, network = layers["templates"], Network()
    network.restore(layers)
    training = examples(studio, templates, scenes)
    fit(
        network, training, _held_out(italian, templates, hard=True), epochs=6, rate=0.004, seed=SEED
    )
    return {"templates": templates, **network.arrays()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description=__doc__)
    parser.add_argument("--scenes", type=int, default=16_000, help="of 8 s, in the first round")
    parser.add_argument("--cache", type=Path, default=Path("build/pitch_training"))
    parser.add_argument("--resume", action="store_true", help="take the first round from the cache")
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH)
    options = parser.parse_args()

    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    italian, first = voices.italian(options.cache), options.cache / "first_round.npz"
    if not options.resume:
        np.savez(first, **first_round(italian, options.scenes))
    np.savez(options.output, **second_round(italian, options.scenes // 2, dict(np.load(first))))


if __name__ == "__main__":
    main()
