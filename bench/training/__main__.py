"""Make `pitch_weights.npz` from the Italian recordings, wind noise and simulations."""

import argparse
from pathlib import Path

import numpy as np
import torch

from bench.corpora import DATA, load
from bench.training import voices
from bench.training.fitting import examples, fit
from bench.training.network import Network
from bench.training.scenes import Studio
from bench.training.templates import fit_templates
from fastvoice.stages.pitch import WEIGHTS_PATH

SEED = 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.training", description=__doc__)
    parser.add_argument("--scenes", type=int, default=16_000, help="scenes of 8 s to draw")
    parser.add_argument("--epochs", type=int, default=14)
    parser.add_argument("--cache", type=Path, default=Path("build/pitch_labels"))
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH)
    options = parser.parse_args()

    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    italian = voices.italian(options.cache)

    def studio(speakers, noise, scenes, seed):
        recorded = load(DATA / "noise" / f"{noise}.flac")
        return Studio(np.random.default_rng(seed), speakers, recorded, scenes)

    source = studio(italian[~italian.development], "wind", options.scenes, SEED)
    templates = fit_templates(source, options.scenes // 4)
    training = examples(source, templates, options.scenes)
    source = studio(italian[italian.development], "street", 300, SEED + 1)
    network = Network()
    fit(network, training, examples(source, templates, 300), options.epochs, SEED)
    np.savez(options.output, templates=templates, **network.arrays())


if __name__ == "__main__":
    main()
