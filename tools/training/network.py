"""The scorer in PyTorch, for its gradients. `dsp/pitch/_scorer.pyx` runs the same network."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fastvoice.dsp.pitch._candidates import BEHIND_FIRST, FRAME

(CONTEXT,), (CANDIDATES, TRAITS) = FRAME["context"].shape, FRAME["traits"].shape
UNITS = 32
AHEAD = 4  # Frames by which the network looks ahead.
LEADING = BEHIND_FIRST  # How many of the first candidate's traits join the context.


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Linear(TRAITS, UNITS)
        self.summary = nn.Linear(CONTEXT + LEADING + UNITS, UNITS)
        self.memory = nn.GRU(UNITS, UNITS)
        self.head = nn.Linear(2 * UNITS, 2 * UNITS)
        self.score = nn.Linear(UNITS, 1, bias=False)
        self.voicing = nn.Linear(UNITS, 1)
        with torch.no_grad():  # Start some units with a memory of seconds.
            self.memory.bias_hh_l0[UNITS : 2 * UNITS] = torch.linspace(-1, 1.6, UNITS) ** 3

    def forward(
        self, context: Tensor, traits: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Take (time, scene) contexts and (candidate, time, scene) traits; score all but `AHEAD`.

        Returns the candidates' scores, the log odds of voicing, and the state from which to resume
        at the first frame that was not scored.
        """
        embedded = self.embedding(traits)
        pooled = embedded.amax(dim=0).relu()
        summary = self.summary(torch.cat([context, traits[0, ..., :LEADING], pooled], dim=2)).relu()
        states, _ = self.memory(summary, state)
        head = self.head(torch.cat([states[:-AHEAD], states[AHEAD:]], dim=2))
        steer, evidence = head.chunk(2, dim=2)
        scores = self.score((embedded[:, :-AHEAD] + steer).relu_())
        return scores[..., 0], self.voicing(evidence.relu())[..., 0], states[None, -AHEAD - 1]

    def _layers(self) -> dict[str, tuple[Tensor, Tensor]]:
        memory = self.memory
        plain = {name: getattr(self, name) for name in ("embedding", "summary", "head", "voicing")}
        return {name: (layer.weight, layer.bias) for name, layer in plain.items()} | {
            "gates": (memory.weight_ih_l0, memory.bias_ih_l0),
            "recurrence": (memory.weight_hh_l0, memory.bias_hh_l0),
        }

    @torch.no_grad()
    def arrays(self) -> dict[str, np.ndarray]:
        """Give each layer as a matrix with a row per input, and then a row of biases."""
        layers = {name: torch.vstack([w.T, bias]) for name, (w, bias) in self._layers().items()}
        layers["score"] = self.score.weight.detach()
        return {name: layer.squeeze().numpy() for name, layer in layers.items()}

    @torch.no_grad()
    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.score.weight[0] = torch.from_numpy(arrays["score"])
        for name, (weight, bias) in self._layers().items():
            matrix = torch.from_numpy(arrays[name]).reshape(-1, len(bias))
            weight[:], bias[:] = matrix[:-1].T, matrix[-1]


def loss(scores: Tensor, log_odds: Tensor, marks: Tensor, voicing: Tensor) -> Tensor:
    """Add the cross-entropies of voicing and of the candidate.

    `marks` are 1 for a right candidate, 0 for a wrong one and -1 for none; `voicing` may be NaN.
    """
    heard = functional.binary_cross_entropy_with_logits(
        log_odds, voicing.nan_to_num(), weight=voicing.isfinite().float()
    )
    chances = (scores - 50.0 * (marks < 0)).softmax(dim=0)
    right = (chances * (marks > 0)).sum(dim=0)
    return heard - ((right + 1e-6).log() * (marks > 0).any(dim=0)).mean()
