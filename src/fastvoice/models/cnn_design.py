"""The CNN's hyperparameters, and the sizes that follow from them."""

import math
from dataclasses import dataclass

FIRST_STRIDE = 2  # Halving the image at once makes the network four times cheaper.
_STRIDES, _POOLED_AFTER = (FIRST_STRIDE, 1, 1, 1), (1, 3)
# Each hyperparameter's range in the 2018 paper.
RANGES = {
    "kernel_size": (3, 7),
    "maps": (8, 64),
    "dense_units": (32, 256),
    "learning_rate": (1e-4, 1e-2),
    "dropout": (0.1, 0.7),
}


@dataclass(frozen=True)
class Design:
    """One point of the search. The defaults are its first trial."""

    kernel_size: int = 3
    maps: int = 16
    dense_units: int = 64
    learning_rate: float = 2e-3
    dropout: float = 0.2

    def shapes(self, image: tuple[int, ...], classes: int) -> dict[str, tuple[int, ...]]:
        """Give the shape of every weight and bias, for images of (bins, frames)."""
        size, maps, units = self.kernel_size, self.maps, self.dense_units
        layers = {f"conv{i}": (maps, maps if i else 1, size, size) for i in range(len(_STRIDES))}
        flat = self.flattened(image)
        dense = {"dense0": (units, flat), "dense1": (units, units), "output": (classes, units)}
        return {
            f"{name}_{part}": shape if part == "weight" else shape[:1]
            for name, shape in {**layers, **dense}.items()
            for part in ("weight", "bias")
        }

    def flattened(self, image: tuple[int, ...]) -> int:
        """Count the inputs of the first dense layer."""
        return self.maps * self._areas(image)[-1]

    def cost(self, image: tuple[int, ...]) -> int:
        """Count the multiplications that one image takes."""
        weights = list(self.shapes(image, 2).values())[::2]
        uses = [*self._areas(image)[:-1], 1, 1, 1]
        return sum(math.prod(shape) * count for shape, count in zip(weights, uses, strict=True))

    def _areas(self, image: tuple[int, ...]) -> list[int]:
        """Give the pixels in each convolution's maps, and then in those that are flattened."""
        areas, sides = [], list(image)
        for layer, stride in enumerate(_STRIDES):
            # Padding of half a kernel keeps a side, or adds one to it if the kernel is even.
            sides = [(side - self.kernel_size % 2) // stride + 1 for side in sides]
            areas.append(math.prod(sides))
            if layer in _POOLED_AFTER:
                sides = [(side + 1) // 2 for side in sides]
        return [*areas, math.prod(sides)]
