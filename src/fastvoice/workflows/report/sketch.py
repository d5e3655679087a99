"""What a picture shows of a recording, gathered in memory that does not grow with its length."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.audio.sources import Source
from fastvoice.dsp._frames import DOUBTED, KIND, runs
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE, HOP, RATE
from fastvoice.dsp.glottal.cycles import glottal_cycles
from fastvoice.dsp.spectral.spectra import steep_taper, transform
from fastvoice.dsp.speech.held import HeldVowel
from fastvoice.dsp.speech.syllables import SyllableMarker
from fastvoice.engine.extraction import measure
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Sliding, Span
from fastvoice.features.sets.nonlinear import Nonlinear
from fastvoice.settings import Settings

Floats = NDArray[np.floating]

DETAIL_S = 120  # Beyond this, formants and syllables would only be a smear.
SPECTRUM_LENGTH = 512
_SPECTRA_A_COLUMN = 32
_CYCLES = 8


class Strip:
    """Rows combined into a fixed number of bins, whose width doubles whenever they run out.

    Places and the `width` are in samples from the start. `combine` must ignore `blank`.
    """

    def __init__(
        self, shape: tuple[int, int], width: int, combine: np.ufunc, blank: float = np.nan
    ) -> None:
        self.width, self._combine, self._blank = width, combine, blank
        self._bins, self._used = np.full(shape, blank), 0

    def reach(self, stop: int) -> None:
        while stop > self.width * len(self._bins):
            half = len(self._bins) // 2
            self._bins[:half] = self._folded()
            self._bins[half:] = self._blank
            self.width *= 2
        self._used = -(-stop // self.width)

    def add(self, places: NDArray[np.intp], rows: Floats) -> None:
        """Take rows at rising places, which have been reached."""
        bins, firsts = np.unique(places // self.width, return_index=True)
        self._bins[bins] = self._combine(self._bins[bins], self._combine.reduceat(rows, firsts))

    def _folded(self) -> Floats:
        return self._combine(self._bins[::2], self._bins[1::2])

    @property
    def values(self) -> Floats:
        return self._bins[: self._used]

    @property
    def edges_s(self) -> Floats:
        return np.arange(self._used + 1) * self.width / RATE


class Thinned(Strip):
    """Keeps only the row at the start of each bin, so that early and late rows spread alike."""

    def add(self, places: NDArray[np.intp], rows: Floats) -> None:
        kept = places % self.width == 0
        self._bins[places[kept] // self.width] = rows[kept]

    def _folded(self) -> Floats:
        return self._bins[::2]


class CloseUp(NamedTuple):
    """A few glottal cycles. Times are seconds from the start of the sketch."""

    start_s: float
    samples: Floats
    marks: Floats
    periods: Floats  # From each mark to the next; NaN where their cycles are unlike.


class Sketch(Nonlinear):
    """A feature set, so that it sees the very frames that a row's sets do.

    Attributes
    ----------
    envelope : the highest sample, and the lowest negated
    spectra : the number of spectra, and their summed power from 0 to 8 kHz
    kinds : counts of frames: all, voiced, unvoiced speech, perhaps another's, and left out
    pitch : F0 and the confidence in voicing, of the first frame of each bin
    formants, syllables, sound : those of the first `DETAIL_S` seconds, in pieces
    close_up : the loudest cycles in the middle half of the longest chain of cycles
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.envelope = Strip((4096, 2), 1, np.fmax)
        self.spectra = Strip((2048, 2 + SPECTRUM_LENGTH // 2), HOP // 5, np.add, 0.0)
        self.kinds = Strip((4096, 5), HOP, np.add, 0.0)
        self.pitch = Thinned((DETAIL_S * FRAME_RATE, 2), HOP, np.fmax)
        self.formants: list[Floats] = []
        self.syllables: list[Floats] = []
        self.sound: list[Floats] = []
        self.close_up: CloseUp | None = None
        self.is_held, self._marker = HeldVowel(), SyllableMarker()
        self._length, self._longest_chain_s = 0, 0.0

    @property
    def is_detailed(self) -> bool:
        return self._length <= DETAIL_S * RATE

    def add(self, batch: Batch) -> None:
        super().add(batch)
        first, length = self._length, len(batch.frames) * HOP
        self._length += length
        for strip in (self.envelope, self.spectra, self.kinds, self.pitch):
            strip.reach(self._length)
        samples = batch.audio(0, length)
        self._add_envelope(samples, first)
        self._add_spectra(batch, first)
        self._add_frames(batch, first)
        if len(batch.voiced_runs):
            self._add_cycles(batch, first)
        if first < DETAIL_S * RATE:
            self.sound.append(samples[: DETAIL_S * RATE - first].copy())
            self.formants.append(np.column_stack([batch.track(f"f{n}_hz") for n in (1, 2, 3)]))
            self.syllables.append(self._marker.push(batch))
            self.is_held.add(batch)

    def _add_envelope(self, samples: Floats, first: int) -> None:
        width = self.envelope.width
        starts = np.union1d(0, np.arange(-first % width, len(samples), width))
        highest, lowest = (extreme.reduceat(samples, starts) for extreme in (np.fmax, np.fmin))
        self.envelope.add(first + starts, np.column_stack([highest, -lowest]))

    def _add_spectra(self, batch: Batch, first: int) -> None:
        length, half = len(batch.frames) * HOP, SPECTRUM_LENGTH // 2
        step = max(self.spectra.width // _SPECTRA_A_COLUMN, HOP // 5)
        if len(centres := np.arange(-first % step, length, step)):
            around = batch.audio(-half, length + half)
            spectra = np.abs(transform(around, centres, steep_taper(SPECTRUM_LENGTH)))
            rows = np.column_stack([np.ones(len(centres)), np.square(spectra, dtype=float)])
            self.spectra.add(first + centres, rows)

    def _add_frames(self, batch: Batch, first: int) -> None:
        frames = batch.frames
        places, voiced = first + HOP * np.arange(len(frames)), frames.voiced
        doubted = frames.values[:, KIND] == DOUBTED
        kinds = voiced & ~doubted, frames.speech & ~voiced & ~doubted, doubted, frames.excluded
        self.kinds.add(places, np.column_stack([np.ones(len(frames)), *kinds]))
        self.pitch.add(places, np.column_stack([frames.f0, frames.confidence]))

    def _add_cycles(self, batch: Batch, first: int) -> None:
        if np.diff(batch.voiced_runs).max() / FRAME_RATE <= self._longest_chain_s:
            return
        cycles = batch.shared(glottal_cycles)
        times = cycles.times - batch.frames.start / FRAME_RATE
        for start, stop in runs(np.isfinite(times)).tolist():
            if (seconds := times[stop - 1] - times[start]) > self._longest_chain_s:
                self._longest_chain_s = seconds
                # The very middle of a phrase may be a consonant.
                quarter = (stop - start) // 4
                middle = np.nan_to_num(cycles.amplitudes[start + quarter : stop - quarter])
                start = max(start, start + quarter + int(middle.argmax()) - _CYCLES // 2)
                chosen = slice(start, min(stop, start + _CYCLES + 1))
                self.close_up = _close_up(batch, first, times[chosen], cycles.periods[chosen])


def _close_up(batch: Batch, first: int, marks: Floats, periods: Floats) -> CloseUp:
    margin = np.diff(marks).mean() / 2
    start, stop = round((marks[0] - margin) * RATE), round((marks[-1] + margin) * RATE)
    samples = batch.audio(start, stop).copy()
    return CloseUp((first + start) / RATE, samples, marks + first / RATE, periods[:-1])


@dataclass(frozen=True)
class _SomeWindows(Sliding):
    """Windows are judged with one main talker, as other spans are not."""

    chosen: tuple[Span, ...] = ()

    def __iter__(self) -> Iterator[Span]:
        return iter(self.chosen)


def sketches(
    source: Source,
    settings: Settings,
    *,
    start: float = 0.0,
    end: float | None = None,
    spans: Sequence[Span] = (),
    windows: Sliding | None = None,
    speech: Iterable[tuple[float, float]] | None = None,
) -> Iterator[tuple[Sketch, Result]]:
    """Sketch a recording from `start` to `end`, or else each of `spans` within that, in one pass.

    The spans are in order, and in the file's own time. They are intervals, or some of `windows`.
    """
    begun: deque[Sketch] = deque()

    class Kept(Sketch):
        def __init__(self, settings: Settings) -> None:
            super().__init__(settings)
            begun.append(self)

    parts: Iterable[Span] | None = spans or None
    if spans and windows:
        chosen = tuple(Span(max(a - start, 0), b - start) for a, b, _ in spans)
        parts = _SomeWindows(windows.window, windows.hop, chosen)
    settings = replace(settings, features=("voicing", Kept))
    try:
        results = measure(source, None, settings, start=start, end=end, spans=parts, speech=speech)
        for count, result in enumerate(results, 1):
            yield begun.popleft(), result
            if count == len(spans):  # The rest of the recording need not be read.
                return
    finally:
        begun.clear()  # The catalogue remembers the class, and with it this queue.
