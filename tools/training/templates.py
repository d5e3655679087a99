"""Learn a template of the spectrum for each pitch, by multinomial regression."""

import numpy as np
import torch
from torch.nn import functional

from fastvoice.dsp.pitch._candidates import TEMPLATE_HZ
from fastvoice.dsp.pitch._spectrum import BIN_HZ, SPECTRUM_DELAY
from fastvoice.dsp.pitch._tracker import analyse
from tools.training.scenes import Studio
from tools.training.voices import Array

STEPS, BATCH = 5000, 512
# How much of each pitch's share of the scenes is kept out of its template, so that rare ones show.
EVENNESS = 0.6


def _voiced_spectra(studio: Studio, count: int) -> tuple[Array, Array]:
    shapes, pitches = [], []
    for _ in range(count):
        scene = studio.scene()[0]
        shape = analyse(scene.samples)["shape"][SPECTRUM_DELAY:]
        kept = np.flatnonzero(scene.f0[: len(shape)] > 0)[::3]
        shapes.append(shape[kept])
        pitches.append(scene.f0[kept])
    return np.concatenate(shapes), np.concatenate(pitches)


def fit_templates(studio: Studio, count: int) -> Array:
    """Give a matrix from spectrum to salience, with a row per bin and then a row of biases."""
    shapes, f0 = map(torch.from_numpy, _voiced_spectra(studio, count))
    octaves = torch.from_numpy(np.log2(TEMPLATE_HZ)).float()
    targets = (-0.5 * ((f0.log2()[:, None] - octaves) / 0.023) ** 2).softmax(dim=1)
    shares = functional.avg_pool1d(targets.mean(dim=0)[None], 9, 1, 4)[0]
    prior = EVENNESS * (shares + 1e-4).log()
    harmonic = BIN_HZ[:, None] / TEMPLATE_HZ
    combs = 0.2 * np.cos(2 * np.pi * harmonic) * np.exp(-((harmonic / 12) ** 2))
    weights = torch.tensor(combs, dtype=torch.float32, requires_grad=True)
    biases = torch.zeros_like(octaves, requires_grad=True)
    optimiser = torch.optim.Adam([weights, biases], 0.015, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(shapes), (BATCH,))
        optimiser.zero_grad()
        salience = shapes[rows] @ weights + biases
        functional.cross_entropy(salience + prior, targets[rows]).backward()
        optimiser.step()
        schedule.step()
    matrix = torch.vstack([weights, biases]).detach().numpy()
    # Only differences are learned: take the level from the pitches of ordinary speech.
    usual = (TEMPLATE_HZ > 70) & (TEMPLATE_HZ < 400)
    return matrix - matrix[:, usual].mean(axis=1, keepdims=True)
