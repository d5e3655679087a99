"""The CNN in PyTorch. Weights come and go as plain arrays, and all chance has its own generator."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch.optim.rmsprop import rmsprop

from fastvoice.models.cnn_design import POOLED_AFTER, STRIDES, Design

Floats = NDArray[np.float32]

_WARM_UP = 0.1  # Of the steps. RMSprop's first steps are too long, and can silence every ReLU.
_CONVOLUTIONS = [f"conv{index}" for index in range(len(STRIDES))]
_RECENCY, _EPSILON = 0.05, 1e-5  # Of batch normalisation: a batch's share of the running moments.
_RMSPROP: dict[str, Any] = {
    "alpha": 0.9,
    "eps": 1e-7,
    "weight_decay": 0,
    "momentum": 0,
    "centered": False,
}


def train(
    design: Design,
    shapes: Mapping[str, tuple[int, ...]],
    draw: Callable[[], tuple[Floats, NDArray[np.int64]]],
    steps: int,
    seed: int,
) -> dict[str, Floats]:
    """Minimise cross-entropy with RMSprop on `steps` batches of images and classes from `draw`."""
    device = _device()
    generator = torch.Generator(device).manual_seed(seed)
    weights = {name: _initial(name, shape, generator) for name, shape in shapes.items()}
    tensors = list(weights.values())
    squares = [torch.zeros_like(tensor) for tensor in tensors]
    like: dict[str, Any] = {"dtype": torch.float32, "device": device}
    moments = {
        layer: (torch.zeros(design.maps, **like), torch.ones(design.maps, **like))
        for layer in _CONVOLUTIONS
    }
    counts = [torch.zeros((), device="cpu") for _ in tensors]

    def drop(values: torch.Tensor) -> torch.Tensor:
        kept = torch.empty_like(values).uniform_(generator=generator).ge_(design.dropout)
        return values * kept.div_(1 - design.dropout)

    def normalise(layer: str, values: torch.Tensor) -> torch.Tensor:
        bias = weights[f"{layer}_bias"]
        return functional.batch_norm(values, *moments[layer], None, bias, True, _RECENCY, _EPSILON)

    with _repeatable():
        for step in range(steps):
            done = (step + 0.5) / steps
            rate = design.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            images, classes = (torch.from_numpy(part).to(device) for part in draw())
            with torch.enable_grad():
                loss = functional.cross_entropy(_logits(weights, images, normalise, drop), classes)
                slopes = list(torch.autograd.grad(loss, tensors))
            # The RMSprop class loads the compiler, which makes a folder and edits the environment.
            with torch.no_grad():
                rmsprop(tensors, slopes, squares, [], [], counts, foreach=True, lr=rate, **_RMSPROP)
    # Normalising is linear once its moments are fixed, so the stored layers are plain convolutions.
    with torch.no_grad():
        for layer, (mean, variance) in moments.items():
            gain = (variance + _EPSILON).rsqrt()
            weights[f"{layer}_weight"] *= gain[:, None, None, None]
            weights[f"{layer}_bias"] -= mean * gain
    return {name: np.ascontiguousarray(value.numpy(force=True)) for name, value in weights.items()}


def probabilities(weights: Mapping[str, Floats], batches: Iterable[Floats]) -> Iterator[Floats]:
    """Give each image's probability of each class, batch by batch."""
    device = _device()
    tensors = {name: _laid_out(torch.tensor(w, device=device)) for name, w in weights.items()}

    def shift(layer: str, values: torch.Tensor) -> torch.Tensor:
        return values.add_(tensors[f"{layer}_bias"][:, None, None])

    for images in batches:
        logits = _logits(tensors, torch.from_numpy(images).to(device), shift, lambda values: values)
        yield logits.softmax(dim=1).numpy(force=True)


def _device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@contextmanager
def _repeatable() -> Iterator[None]:
    """Keep a GPU's convolutions to algorithms that give the same sums on every run."""
    cudnn = torch.backends.cudnn
    before = cudnn.deterministic, cudnn.benchmark
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        yield
    finally:
        cudnn.deterministic, cudnn.benchmark = before


def _laid_out(weight: torch.Tensor) -> torch.Tensor:
    """Put a kernel's maps innermost, the order in which a CPU convolves and pools fastest."""
    if weight.ndim == 4 and weight.is_cpu:
        return weight.to(memory_format=torch.channels_last)
    return weight


def _initial(name: str, shape: tuple[int, ...], generator: torch.Generator) -> torch.Tensor:
    """Draw He's initial weights. Biases and the output start at 0, so that no class is favoured."""
    values = torch.zeros(shape, dtype=torch.float32, device=generator.device)
    if len(shape) > 1 and not name.startswith("output"):
        values.normal_(std=math.sqrt(2 / math.prod(shape[1:])), generator=generator)
    return _laid_out(values).requires_grad_()


def _logits(
    weights: Mapping[str, torch.Tensor],
    images: torch.Tensor,
    shift: Callable[[str, torch.Tensor], torch.Tensor],
    drop: Callable[[torch.Tensor], torch.Tensor],
) -> torch.Tensor:
    def layer(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return weights[f"{name}_weight"], weights[f"{name}_bias"]

    values = images[:, None]
    for index, (name, stride) in enumerate(zip(_CONVOLUTIONS, STRIDES, strict=True)):
        kernel = weights[f"{name}_weight"]
        values = functional.conv2d(values, kernel, None, stride, kernel.shape[-1] // 2)
        if index in POOLED_AFTER:
            # The bias and ReLU commute with the maximum, and have a quarter of the work after it.
            values = drop(shift(name, functional.max_pool2d(values, 2, ceil_mode=True)).relu_())
        else:
            values = shift(name, values).relu_()
    values = values.flatten(1)
    for name in ("dense0", "dense1"):
        values = drop(functional.linear(values, *layer(name)).relu_())
    return functional.linear(values, *layer("output"))
