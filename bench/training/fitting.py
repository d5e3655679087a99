"""Fit the network to scenes, by truncated backpropagation through time."""

import numpy as np
import torch

from bench.training.network import AHEAD, TRAITS, Network, loss
from bench.training.scenes import FRAMES, Studio

BATCH = 96
STRETCH = 66  # Frames between updates.


def examples(studio: Studio, count: int) -> dict[str, np.ndarray]:
    """Draw scenes, as arrays with a row for each."""
    drawn = {
        "context": np.empty((count, FRAMES, TRAITS), np.float16),
        "traits": np.empty((count, FRAMES, 6, TRAITS), np.float16),
        "marks": np.empty((count, FRAMES, 6), np.int8),
        "voicing": np.empty((count, FRAMES), np.float32),
    }
    for i in range(count):
        frames, f0, drawn["voicing"][i] = studio.example()
        drawn["context"][i], drawn["traits"][i] = frames["context"], frames["traits"]
        right = np.abs(frames["periods"] * f0[:, None] / 4000 - 1) < 0.1
        drawn["marks"][i] = np.where(frames["periods"] > 0, right, -1)
    return drawn


def _losses(network: Network, scenes: dict[str, np.ndarray], rows: np.ndarray):
    state = None
    for start in range(0, FRAMES - STRETCH - AHEAD + 1, STRETCH):
        context, traits, marks, voicing = (
            torch.from_numpy(scenes[name][rows, start : start + STRETCH + AHEAD])
            .transpose(0, 1)
            .to(torch.float32, memory_format=torch.contiguous_format)
            for name in ("context", "traits", "marks", "voicing")
        )
        scores, log_odds, state = network(context, traits, state)
        state = state.detach()
        yield loss(scores, log_odds, marks[:-AHEAD], voicing[:-AHEAD])


def fit(network: Network, training: dict, development: dict, epochs: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    batches = len(training["voicing"]) // BATCH
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    steps = epochs * batches * ((FRAMES - AHEAD) // STRETCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, steps, pct_start=0.05)
    for epoch in range(epochs):
        seen = []
        for rows in rng.permutation(batches * BATCH).reshape(batches, BATCH):
            for value in _losses(network, training, rows):
                optimiser.zero_grad()
                value.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimiser.step()
                schedule.step()
                seen.append(value.item())
        with torch.no_grad():
            rows = np.arange(len(development["voicing"]))
            held_out = np.mean([value.item() for value in _losses(network, development, rows)])
        print(f"epoch {epoch + 1}: loss {np.mean(seen):.4f}, held out {held_out:.4f}", flush=True)
