"""The CNN in PyTorch. Weights come and go as plain arrays, and all chance has its own generator."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fastvoice.models.cnn_design import FIRST_STRIDE, Design

Floats = NDArray[np.float32]

_WARM_UP = 0.1  # Of the steps. RMSprop's first steps are too long, and can silence every ReLU.
_RECENCY = 0.05  # A batch's share of the running moments of batch normalisation.
_DECAY, _EPSILON = 0.9, 1e-7  # Of RMSprop.


class Network(nn.Module):
    """Two convolutions and a pooling, twice over, then two dense layers and the logits."""

    def __init__(self, design: Design, image: tuple[int, ...], classes: int) -> None:
        super().__init__()
        size, maps, units = design.kernel_size, design.maps, design.dense_units
        self.conv0 = nn.Conv2d(1, maps, size, FIRST_STRIDE, padding=size // 2, bias=False)
        self.conv1 = nn.Conv2d(maps, maps, size, padding=size // 2, bias=False)
        self.conv2 = nn.Conv2d(maps, maps, size, padding=size // 2, bias=False)
        self.conv3 = nn.Conv2d(maps, maps, size, padding=size // 2, bias=False)
        self.norm0 = nn.BatchNorm2d(maps, momentum=_RECENCY)
        self.norm1 = nn.BatchNorm2d(maps, momentum=_RECENCY)
        self.norm2 = nn.BatchNorm2d(maps, momentum=_RECENCY)
        self.norm3 = nn.BatchNorm2d(maps, momentum=_RECENCY)
        self.pool = nn.MaxPool2d(2, ceil_mode=True)
        self.drop = Dropout(design.dropout)
        self.dense0 = nn.Linear(design.flattened(image), units)
        self.dense1 = nn.Linear(units, units)
        self.output = nn.Linear(units, classes)
        # A gain of one commutes with the maximum, so pooling can come first and save work.
        for _, norm in self.convolutions().values():
            norm.weight.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        x = images[:, None]
        x = self.norm0(self.conv0(x)).relu_()
        x = self.drop(self.norm1(self.pool(self.conv1(x))).relu_())
        x = self.norm2(self.conv2(x)).relu_()
        x = self.drop(self.norm3(self.pool(self.conv3(x))).relu_())
        x = self.drop(self.dense0(x.flatten(1)).relu_())
        x = self.drop(self.dense1(x).relu_())
        return self.output(x)

    def convolutions(self) -> dict[str, tuple[nn.Conv2d, nn.BatchNorm2d]]:
        return {
            "conv0": (self.conv0, self.norm0),
            "conv1": (self.conv1, self.norm1),
            "conv2": (self.conv2, self.norm2),
            "conv3": (self.conv3, self.norm3),
        }

    def dense_layers(self) -> dict[str, nn.Linear]:
        return {"dense0": self.dense0, "dense1": self.dense1, "output": self.output}


class Dropout(nn.Module):
    """`nn.Dropout`, but drawing from a generator that is not the whole program's."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.generator: torch.Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        kept = torch.empty_like(x).uniform_(generator=self.generator).ge_(self.rate)
        return x * kept.div_(1 - self.rate)


def train(
    design: Design,
    image: tuple[int, ...],
    classes: int,
    draw: Callable[[], tuple[Floats, NDArray[np.int64]]],
    steps: int,
    seed: int,
) -> dict[str, Floats]:
    """Minimise cross-entropy with RMSprop on `steps` batches of images and classes from `draw`."""
    device = _device()
    network = _built(design, image, classes, device)
    network.drop.generator = torch.Generator(device).manual_seed(seed)
    _initialise(network, network.drop.generator)
    learned = [weight for weight in network.parameters() if weight.requires_grad]
    squares = [torch.zeros_like(weight) for weight in learned]
    with _repeatable(), torch.enable_grad():
        for step in range(steps):
            done = (step + 0.5) / steps
            rate = design.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            images, labels = (torch.from_numpy(part).to(device) for part in draw())
            loss = functional.cross_entropy(network(images), labels)
            _rmsprop_step(learned, torch.autograd.grad(loss, learned), squares, rate)
    return _to_arrays(network)


def probabilities(
    design: Design, image: tuple[int, ...], weights: Mapping[str, Floats], batches: Iterable[Floats]
) -> Iterator[Floats]:
    """Give each image's probability of each class, batch by batch."""
    device = _device()
    network = _built(design, image, len(weights["output_bias"]), device)
    _load_arrays(network.eval().requires_grad_(False), weights)
    for images in batches:
        yield network(torch.from_numpy(images).to(device)).softmax(dim=1).numpy(force=True)


def _device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _built(design: Design, image: tuple[int, ...], classes: int, device: torch.device) -> Network:
    with torch.random.fork_rng(devices=[]):  # New layers draw from the program's generator.
        network = Network(design, image, classes).float()
    if device.type == "cpu":  # It convolves and pools fastest with the maps innermost.
        for conv, _ in network.convolutions().values():
            conv.weight.data = conv.weight.data.to(memory_format=torch.channels_last)
    return network.to(device)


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


def _initialise(network: Network, generator: torch.Generator) -> None:
    """Draw He's initial weights. Biases and the output start at 0, so that no class is favoured."""
    kernels = [conv.weight for conv, _ in network.convolutions().values()]
    with torch.no_grad():
        for weight in *kernels, network.dense0.weight, network.dense1.weight:
            drawn = torch.empty_like(weight, memory_format=torch.contiguous_format)
            weight.copy_(drawn.normal_(std=math.sqrt(2 / weight[0].numel()), generator=generator))
        for layer in network.dense_layers().values():
            layer.bias.zero_()
        network.output.weight.zero_()


def _rmsprop_step(
    weights: Iterable[Tensor], slopes: Iterable[Tensor], squares: Iterable[Tensor], rate: float
) -> None:
    # `torch.optim` loads the compiler, which makes a folder and edits the environment.
    with torch.no_grad():
        for weight, slope, square in zip(weights, slopes, squares, strict=True):
            square.mul_(_DECAY).addcmul_(slope, slope, value=1 - _DECAY)
            weight.addcdiv_(slope, square.sqrt().add_(_EPSILON), value=-rate)


def _to_arrays(network: Network) -> dict[str, Floats]:
    """Fold each normalisation, which is linear once its moments are fixed, into its convolution."""
    tensors: dict[str, Tensor] = {}
    for name, (conv, norm) in network.convolutions().items():
        assert norm.running_mean is not None and norm.running_var is not None
        gain = (norm.running_var + norm.eps).rsqrt()
        tensors[f"{name}_weight"] = conv.weight * gain[:, None, None, None]
        tensors[f"{name}_bias"] = norm.bias - norm.running_mean * gain
    for name, layer in network.dense_layers().items():
        tensors[f"{name}_weight"], tensors[f"{name}_bias"] = layer.weight, layer.bias
    return {name: np.ascontiguousarray(value.numpy(force=True)) for name, value in tensors.items()}


def _load_arrays(network: Network, arrays: Mapping[str, Floats]) -> None:
    """Fill a new network with folded weights. Its normalisations then only add the biases."""
    for name, (conv, norm) in network.convolutions().items():
        assert norm.running_var is not None
        conv.weight.copy_(torch.tensor(arrays[f"{name}_weight"]))
        norm.bias.copy_(torch.tensor(arrays[f"{name}_bias"]))
        norm.running_var.fill_(1 - norm.eps)
    for name, layer in network.dense_layers().items():
        layer.weight.copy_(torch.tensor(arrays[f"{name}_weight"]))
        layer.bias.copy_(torch.tensor(arrays[f"{name}_bias"]))
