"""The one path from samples to measures, for files, arrays and live audio alike."""

from collections import deque
from collections.abc import Callable, Iterable
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.audio.arrays import check_rate, to_float
from fastvoice.audio.channels import ChannelPicker
from fastvoice.dsp.batches import MARGIN
from fastvoice.dsp.conditions.bandwidth import LongTermSpectrum
from fastvoice.dsp.frames import RATE, Frames, frame_at
from fastvoice.dsp.scene.scene import LONGEST_WAIT_S, Scene
from fastvoice.engine.feed import Feed, Observer
from fastvoice.engine.front_end import FrontEnd
from fastvoice.engine.meter import Meter
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Sliding, Span
from fastvoice.engine.window import LOOK_BACK, Window
from fastvoice.features.catalogue import columns_of, set_class
from fastvoice.features.method import method_text
from fastvoice.settings import Settings

_GATHERED_S = 0.15  # Smaller chunks wait for more, since each call to a stage has a fixed cost.
_NO_ROWS = Frames.empty(0).values
WHOLE = Span(0.0, inf)


class Progress(NamedTuple):
    """What has become final: 10 ms frames, and the results of windows."""

    frames: Frames
    windows: list[Result]


class Analysis:
    """Wires the shared stages to a meter per span, and to one for the `whole` if asked.

    A push's frames are the front end's, which come promptly. The meters, and `on_settled`, are
    given the same frames once the scene has told the main talker from the rest, but a sliding
    window does not wait for that. `observer` is given the batches of the whole, measured or not.
    """

    def __init__(
        self,
        sample_rate: int,
        settings: Settings,
        *,
        whole: bool,
        spans: Iterable[Span] = (),
        speech: Iterable[tuple[float, float]] | None = None,
        observer: Observer | None = None,
        on_settled: Callable[[Frames], object] | None = None,
    ) -> None:
        self.sample_rate, self.settings = check_rate(sample_rate), settings
        sets = settings.features if whole or spans else ()
        columns_of(sets)  # Refuses a user's set whose columns clash, before any work is done.
        rates = [rate for name in sets for rate in set_class(name).rates]
        has_scene = settings.main_talker and speech is None and bool(whole or spans or observer)
        self._front = FrontEnd(
            self.sample_rate, settings, rates, speech, LONGEST_WAIT_S * has_scene
        )
        tape = self._front.tapes.by_rate[RATE]
        # Intervals that a user has marked are to be measured, whoever speaks in them.
        one_talker = whole or not spans or isinstance(spans, Sliding)
        self._scene = Scene(tape, settings.min_pause, one_talker=one_talker) if has_scene else None
        self._on_settled = on_settled
        self._picker: ChannelPicker | None = None
        self._channels = 0
        self._length = self._passed = 0  # Samples taken, and passed on to the front end.
        self._gathered: list[NDArray[np.float32]] = []
        self._whole: Feed | None = None
        if whole:
            self._whole = Meter(WHOLE, settings, self._front.tapes, observer)
        elif observer:
            spectrum = LongTermSpectrum()
            observers = spectrum.add, observer
            self._whole = Feed(WHOLE, settings, self._front.tapes, spectrum, observers)
        self._open: deque[Meter] = deque()
        self._spans, self._sliding = iter(spans), isinstance(spans, Sliding)
        self._window_options = vars(spans) if self._sliding else {}
        self._is_prompt = self._sliding and has_scene
        self._recent = Frames(0, _NO_ROWS)  # What prompt windows look back on.
        self._next = next(self._spans, None)
        self.no_frames = self._recent  # Empty, and placed where the next will start.
        self._frames = self._covered = 0  # Those that spans have had, and that closed ones hold.

    def push(self, block: NDArray[np.number], *, can_wait: bool = False) -> Progress:
        """Take samples of shape (frames, channels).

        Those that `can_wait` go with the next, and must not change until then.
        """
        floats = to_float(block)  # First, so that a refused block does not set the channels.
        if self._picker is None:
            self._channels = block.shape[1]
            self._picker = ChannelPicker(self.sample_rate, self._channels, self.settings.channel)
        elif block.shape[1] != self._channels:
            raise ValueError(
                f"this chunk has {block.shape[1]} channels, but earlier ones had {self._channels}"
            )
        self._length += len(block)
        if can_wait or self._length - self._passed < _GATHERED_S * self.sample_rate:
            self._gathered.append(floats.copy() if floats is block and not can_wait else floats)
            return Progress(self.no_frames, [])
        self._gathered.append(floats)
        return self._update(self._picked(), last=False)

    def flush(self) -> Progress:
        samples = self._picked()
        if self._picker and len(rest := self._picker.finish()):
            samples = np.concatenate([samples, rest])
        return self._update(samples, last=True)

    def whole(self) -> Result:
        assert isinstance(self._whole, Meter)
        return self._result(self._whole, last=True)

    def _picked(self) -> NDArray[np.float32]:
        blocks, self._gathered, self._passed = self._gathered, [], self._length
        if not (blocks and self._picker):
            return np.empty(0, dtype=np.float32)
        return self._picker.push(np.concatenate(blocks) if blocks[1:] else blocks[0])

    def _update(self, samples: NDArray[np.float32], *, last: bool) -> Progress:
        frames = self._front.push(samples, last=last)
        self.no_frames = Frames(frames.stop, _NO_ROWS)
        if not (len(frames) or last):
            return Progress(frames, [])
        settled = self._scene.push(frames, last=last) if self._scene else frames
        if len(settled) or last:
            if self._on_settled:
                self._on_settled(settled)
            if self._whole:
                self._whole.push(settled, last=last)
        self._feed_spans(self._looking_back(frames) if self._is_prompt else settled, last=last)
        if not last:
            needed = [meter.needed for meter in (self._whole, *self._open) if meter]
            looked_back = frames.stop - LOOK_BACK * self._is_prompt
            self._front.tapes.release(min(settled.stop, looked_back, *needed) - MARGIN)
        return Progress(frames, self._close_spans(last=last))

    def _looking_back(self, frames: Frames) -> Frames:
        earlier = self._recent.between(frames.start - LOOK_BACK, frames.start)
        self._recent = Frames.join([earlier, frames])
        return self._recent

    def _feed_spans(self, frames: Frames, *, last: bool) -> None:
        if len(frames) or last:
            self._frames = frames.stop
            self._open_spans(last=last)
            for meter in self._open:
                meter.push(frames, last=last)

    def _open_spans(self, *, last: bool) -> None:
        """Start a meter for each span that the frames have reached."""
        while span := self._next:
            # Past the end, every interval is still owed a row, and so is the first window.
            is_owed = last and not (self._sliding and span.start_s)
            if frame_at(span.start_s) >= self._frames and not is_owed:
                return
            kind = Window if self._is_prompt else Meter
            self._open.append(kind(span, self.settings, self._front.tapes))
            self._next = next(self._spans, None)
            if self._next and self._next.start_s < span.start_s:
                raise ValueError(f"spans must be ordered by start, but {self._next} follows {span}")

    def _close_spans(self, *, last: bool) -> list[Result]:
        """Give the results of the spans that have ended, in the order in which they began."""
        results = []
        while self._open and self._open[0].closed:
            meter = self._open.popleft()
            if not self._is_surplus(meter.span):
                results.append(self._result(meter, last=last))
            self._covered = frame_at(meter.span.end_s)
        return results

    def _is_surplus(self, span: Span) -> bool:
        """Whether a sliding window holds no frame that the one before it did not."""
        return self._sliding and span.start_s > 0 and self._covered >= self._frames

    def _result(self, meter: Meter, *, last: bool) -> Result:
        start_s, end_s, label = meter.span
        end_s = max(start_s, min(end_s, self._length / self.sample_rate))
        channel = self._picker.channel if self._picker else self.settings.channel or 1
        flags = self._picker.flags if self._picker and last else ()  # Known only at the end.
        window_options = {} if meter is self._whole else self._window_options
        method = method_text(self.settings, **window_options)
        return meter.result(Span(start_s, end_s, label), self.sample_rate, channel, method, flags)
