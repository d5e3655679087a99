"""Users' arrays and rates, checked and scaled."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

RATE_LIMITS_HZ = (4_000, 384_000)
MAX_CHANNELS = 64
_SCALED_INTEGERS = {("i", 1), ("u", 1), ("i", 2), ("i", 4)}
_BUFFERS = bytes, bytearray, memoryview
# Floats holding unscaled 32-bit integers pass; their squares still sum within float32.
_MAX_MAGNITUDE = 2.0**32


def check_rate(rate: object) -> int:
    """Give a sample rate as an int, or explain what is wrong with it."""
    if rate is None:
        raise ValueError("an array needs its sample rate in Hz: pass, say, sample_rate=16000")
    low, high = RATE_LIMITS_HZ
    if not isinstance(rate, Real) or not low <= float(rate) <= high or float(rate) % 1:
        raise ValueError(f"the sample rate {rate!r} must be a whole number of Hz, {low} to {high}")
    return int(float(rate))


def check_channels(channels: int) -> int:
    if not 1 <= channels <= MAX_CHANNELS:
        raise ValueError(f"the audio has {channels} channels; 1 to {MAX_CHANNELS} are supported")
    return channels


def as_samples(array: ArrayLike) -> NDArray[np.number]:
    """View an array as (frames, channels), refusing a shape or dtype that would be misread."""
    if isinstance(array, _BUFFERS) and memoryview(array).itemsize == 1:
        raise ValueError(
            "raw bytes do not say how wide a sample is: pass an array, such as "
            'numpy.frombuffer(data, "<i2") for 16 bits'
        )
    if hasattr(array, "detach"):  # A PyTorch tensor, which may be on a GPU or track gradients.
        tensor = array.detach().cpu()
        array = tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor
    samples = np.asarray(array)
    dtype = samples.dtype
    if dtype.kind != "f" and (dtype.kind, dtype.itemsize) not in _SCALED_INTEGERS:
        raise ValueError(
            f"samples of type {dtype} have no known full scale: "
            "pass floats with full scale at 1, or int16, int32, int8 or uint8"
        )
    if samples.ndim == 1:
        return samples[:, None]
    if samples.ndim != 2:
        raise ValueError(
            f"samples of shape {samples.shape} must be (frames,) or (frames, channels)"
        )
    if len(samples) == 1 and samples.shape[1] > MAX_CHANNELS:
        return samples.T
    if samples.shape[1] > max(MAX_CHANNELS, len(samples)):
        raise ValueError(
            f"samples of shape {samples.shape} look like (channels, frames): "
            "pass their transpose, x.T, which is (frames, channels)"
        )
    check_channels(samples.shape[1])
    return samples


def to_float(block: NDArray[np.number]) -> NDArray[np.float32]:
    """Scale samples to float32 with full scale at 1. A float32 block is not copied."""
    dtype = block.dtype
    if dtype.kind != "f":
        scaled = block.astype(np.float32)
        if dtype.kind == "u":
            scaled -= 128
        scaled *= 2.0 ** (1 - 8 * dtype.itemsize)
        return scaled
    if block.size:
        magnitudes = np.abs(block)
        # argmax stops at a NaN, and costs a third of max on short blocks.
        peak = magnitudes.item(magnitudes.argmax())
        if not peak <= _MAX_MAGNITUDE:
            raise ValueError(
                f"the samples hold {'NaN' if peak != peak else f'{peak:g}'}: they must be finite, "
                "with full scale at 1; cut that part out or zero it (numpy.nan_to_num)"
            )
    return block.astype(np.float32, copy=False)
