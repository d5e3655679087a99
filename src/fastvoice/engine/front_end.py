"""The stages that every feature set shares, run once: samples in, final frames and tapes out."""

from collections.abc import Collection, Iterable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.band import BandFilter
from fastvoice.dsp.frames import RATE, Frames
from fastvoice.dsp.offset import OffsetRemover
from fastvoice.dsp.pitch.tracker import PitchTracker
from fastvoice.dsp.resample import follower
from fastvoice.dsp.speech.marker import SpeechMarker
from fastvoice.dsp.tape import Tape, Tapes, rooms
from fastvoice.settings import Settings

Samples = NDArray[np.float32]

_TAPE_S = 22  # A batch, the stages' delay and a usual block. A tape grows if it must.


class Filter(Protocol):
    def push(self, samples: Samples, /) -> Samples: ...
    def finish(self) -> Samples: ...


class FrontEnd:
    """Filters, resamples and tracks one channel, keeping its audio at 16 kHz and at `rates`.

    `waiting_s` is how long its frames may be held back before any set reads their audio.
    """

    def __init__(
        self,
        sample_rate: int,
        settings: Settings,
        rates: Collection[int] = (),
        speech: Iterable[tuple[float, float]] | None = None,
        waiting_s: int = 0,
    ) -> None:
        self._filters = _filters(sample_rate, settings)
        tape_rates = [RATE, *[sample_rate] * (1 + bool(self._filters))]
        spare, *own = rooms(tape_rates, _TAPE_S + 2 * waiting_s)
        source = Tape(sample_rate, own[0])
        filtered = Tape(sample_rate, own[1]) if self._filters else source
        self._followers = {
            rate: follower(filtered, rate, spare if rate == RATE else None)
            for rate in {RATE, *rates} - {sample_rate}
        }
        self.tapes = Tapes(source, filtered, dict.fromkeys((RATE, *rates), filtered))
        self.tapes.by_rate.update(self._followers)
        self._tape, self._tracked = self.tapes.by_rate[RATE], 0
        self._offset = OffsetRemover(source)
        self._tracker = PitchTracker(settings.f0_min, settings.f0_max)
        self._marker = SpeechMarker(self._tape, settings.min_pause, speech)

    def push(self, samples: Samples, *, last: bool) -> Frames:
        samples = self._offset.push(samples, last=last)
        if self._filters:
            for stage in self._filters:
                samples = stage.push(samples)
                samples = np.concatenate([samples, stage.finish()]) if last else samples
            self.tapes.filtered.append(samples)
        for tape in self._followers.values():
            tape.catch_up(last=last)
        start, self._tracked = self._tracked, self._tape.length
        if not last:  # Frames wait for the slowest resampler, so that their audio is on every tape.
            self._tracked = min([t.length * RATE // t.rate for t in self.tapes.by_rate.values()])
        pitch = self._tracker.push(self._tape.read(start, self._tracked), last=last)
        return self._marker.push(pitch, last=last)


def _filters(sample_rate: int, settings: Settings) -> list[Filter]:
    filters: list[Filter] = []
    if settings.enhance:
        from fastvoice.dsp.enhancement.enhancer import Enhancer

        filters.append(Enhancer(sample_rate, noise=settings.noise))
    if settings.band:
        filters.append(BandFilter(sample_rate, *settings.band))
    return filters
