"""logMMSE enhancement of arrays and files."""

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvoice.audio.arrays import as_samples, check_rate, to_float
from fastvoice.audio.reader import open_audio
from fastvoice.dsp.enhancement.enhancer import Enhancer
from fastvoice.engine.stream import blocks
from fastvoice.options import takes_options
from fastvoice.outputs import check_replaceable, writing
from fastvoice.settings import NoiseRule

NO_NOISE = "even the quietest frames are voiced or empty, so no noise was found and none removed"
SUBTYPES = {".wav": "FLOAT", ".w64": "FLOAT", ".flac": "PCM_24"}
MOST_WAV_SAMPLES = 2**30 - 1024  # A WAV file counts its bytes in 32 bits.


@takes_options()
def enhance(
    x: ArrayLike,
    sample_rate: int | None = None,
    *,
    noise: NoiseRule = "quietest",
) -> NDArray[np.float32]:
    """Remove steady background noise with the logMMSE estimator of [1]_.

    Parameters
    ----------
    x : array_like of shape (frames,) or (frames, channels)
        Floats, or integers that are scaled by their type. Channels are enhanced separately.
    sample_rate : int
        In Hz.
    noise : {"quietest", "first"}
        Where the noise estimate starts: in the quietest frames of the next three seconds, or in
        the first 120 ms. Digital silence is passed over.

    Returns
    -------
    ndarray of float32, shaped like `x` and aligned with it, with full scale at 1

    Warns
    -----
    UserWarning
        If `x` holds no sample of noise, as in a trimmed vowel. It is then returned unchanged.

    References
    ----------
    .. [1] Ephraim and Malah (1985), Speech enhancement using a minimum mean-square error
       log-spectral amplitude estimator, IEEE Trans. Acoust. Speech Signal Process. 33, 443-445.

    Examples
    --------
    >>> take = simulate.speech(4, snr_db=10)
    >>> enhanced = fv.enhance(take.samples, take.sample_rate)
    >>> before, after = (fv.extract(x, 16000)["snr_db"] for x in (take.samples, enhanced))
    >>> after > before + 10
    True
    """
    if isinstance(x, str | os.PathLike):
        raise ValueError("enhance takes an array: read the file first, or run `fastvoice enhance`")
    samples, rate = as_samples(x), check_rate(sample_rate)
    enhancers = [Enhancer(rate, noise) for _ in range(samples.shape[1])]
    enhanced, filled = np.empty(samples.shape, dtype=np.float32), 0
    for block in _enhanced(blocks(samples), enhancers):
        enhanced[filled : filled + len(block)] = block
        filled += len(block)
    if not any(enhancer.found_noise for enhancer in enhancers) and enhanced.any():
        warnings.warn(NO_NOISE, stacklevel=2)
    return enhanced.reshape(np.shape(x))


def enhance_file(source: str, output: Path, *, noise: str, overwrite: bool) -> list[str]:
    """Enhance a file or "-", a pipe, into a file that appears only once whole. Give cautions."""
    import soundfile

    suffix = output.suffix.lower()
    _check_output(source, output, overwrite)
    with open_audio(source) as audio, writing(output, overwrite=overwrite) as partial:
        if suffix == ".flac" and audio.channels > 8:
            raise ValueError(f".flac holds 8 channels, not {audio.channels}: write .wav")
        enhancers = [Enhancer(audio.sample_rate, noise) for _ in range(audio.channels)]
        layout = audio.sample_rate, audio.channels, SUBTYPES[suffix]
        try:
            with soundfile.SoundFile(partial, "w", *layout, format=suffix[1:]) as file:
                for block in _enhanced(audio.blocks(), enhancers):
                    _check_fit(block, file.frames, suffix)
                    file.write(block)
        except soundfile.LibsndfileError as error:
            raise OSError(f"cannot write {output}: {error.error_string}") from error
        if suffix == ".wav":
            _clear_timestamp(partial)
    cautions = [f"the input is flagged {flag}" for flag in audio.flags]
    return cautions if any(e.found_noise for e in enhancers) else [*cautions, NO_NOISE]


def _check_output(source: str, output: Path, overwrite: bool) -> None:
    if output.suffix.lower() not in SUBTYPES:
        raise ValueError(f"the output {output} must end in one of {', '.join(SUBTYPES)}")
    given = os.fstat(0) if source == "-" else Path(source).stat()
    if output.exists() and os.path.samestat(given, output.stat()):
        raise ValueError(f"the output {output} is the input: give it another name")
    if source == "-" and not overwrite:  # A pipe that was refused at its end would be lost.
        check_replaceable(output, None)


def _clear_timestamp(path: Path) -> None:
    """libsndfile dates a float WAV file's peak, so the same job would not write the same bytes."""
    with path.open("r+b") as file:
        if (chunk := file.read(256).find(b"PEAK")) >= 0:
            file.seek(chunk + 12)
            file.write(bytes(4))


def _check_fit(block: NDArray[np.float32], written: int, suffix: str) -> None:
    if suffix == ".wav" and (written + len(block)) * block.shape[1] > MOST_WAV_SAMPLES:
        raise ValueError("the output would pass the 4 GB that .wav can hold: write .w64 or .flac")
    if suffix == ".flac" and np.abs(block).max(initial=0) > 1:
        raise ValueError("the output passes full scale, so .flac would clip it: write .wav")


def _enhanced(
    source: Iterable[NDArray[np.number]], enhancers: list[Enhancer]
) -> Iterator[NDArray[np.float32]]:
    """Enhance blocks of (frames, channels). A channel that looks ahead holds the others back."""
    waiting = [np.empty(0, dtype=np.float32)] * len(enhancers)

    def aligned(parts: list[NDArray[np.float32]]) -> NDArray[np.float32]:
        if len(parts) == 1:
            return parts[0][:, None]
        joined = [np.concatenate(pair) for pair in zip(waiting, parts, strict=True)]
        ready = min(map(len, joined))
        waiting[:] = [channel[ready:] for channel in joined]
        return np.column_stack([channel[:ready] for channel in joined])

    for block in source:
        yield aligned([e.push(x) for e, x in zip(enhancers, to_float(block).T, strict=True)])
    yield aligned([enhancer.finish() for enhancer in enhancers])
