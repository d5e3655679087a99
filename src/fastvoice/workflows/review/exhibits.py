"""The picture and the sound of each row that is shown."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from math import isnan
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
from loky import ProcessPoolExecutor

from fastvoice.corpus.executors import job_count
from fastvoice.corpus.lifetime import follow_parent
from fastvoice.corpus.remote import without_credentials
from fastvoice.corpus.shelf import Shelf
from fastvoice.corpus.textgrids import TextGrid
from fastvoice.dsp.frames import RATE
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Span
from fastvoice.workflows.report.recording import draw, image_bytes
from fastvoice.workflows.report.sketch import DETAIL_S, Sketch, sketches
from fastvoice.workflows.review.origins import Pass

# Measuring again gives a row's own values, to within this, if the picture is of the same thing.
COMPARED = {"duration_s": 0.02, "voiced_s": 0.1, "speech_s": 0.1, "level_dbfs": 0.5}
_PASSES_A_WORKER = 4  # One takes as long to start as to draw a few.

Wanted = Mapping[Span | None, Mapping[str, float]]  # The rows of a pass, with what is compared.


class Exhibit(NamedTuple):
    picture: bytes = b""  # PNG
    sound: bytes = b""  # FLAC
    remark: str = ""
    is_amiss: bool = False  # Whether the audio could not be read, or is not what was measured.


def exhibits(
    rows: pd.DataFrame, origins: Iterable[tuple[Pass, Span | None]], jobs: int | None
) -> list[Exhibit]:
    """Draw each row, reading a recording once for all of its windows."""
    places = list(origins)
    passes: dict[Pass, dict[Span | None, Mapping[str, float]]] = {}
    for (one, span), (_, row) in zip(places, rows.iterrows(), strict=True):
        passes.setdefault(one, {})[span] = row.filter(list(COMPARED)).to_dict()
    workers = min(job_count(jobs), len(passes) // _PASSES_A_WORKER)
    if workers < 2:
        made = list(map(_exhibits_of, passes, passes.values()))
    else:
        with ProcessPoolExecutor(
            workers, initializer=follow_parent, initargs=(os.getpid(),)
        ) as pool:
            made = list(pool.map(_exhibits_of, passes, passes.values()))
    by_pass = dict(zip(passes, made, strict=True))
    return [by_pass[one][span] for one, span in places]


def _exhibits_of(one: Pass, wanted: Wanted) -> dict[Span | None, Exhibit]:
    made = _attempt(one, wanted)
    if one.may_be_whole and one.recording.is_excerpt and all(e.is_amiss for e in made.values()):
        whole = _attempt(one._replace(recording=one.recording._replace(start=0, end=None)), wanted)
        return made if all(e.is_amiss for e in whole.values()) else whole
    return made


def _attempt(one: Pass, wanted: Wanted) -> dict[Span | None, Exhibit]:
    spans = sorted(filter(None, wanted))
    order: list[Span | None] = [*spans] if one.has_spans else [None]
    made, cause = {}, "it ends before this row begins"
    try:
        for span, sketched in zip(order, _sketches(one, spans), strict=False):
            made[span] = _exhibit(*sketched, wanted[span])
    except (ValueError, OSError, ImportError) as error:
        cause = getattr(error, "strerror", None) or without_credentials(str(error))
    lacking = Exhibit(remark=f"Its audio cannot be shown: {cause}.", is_amiss=True)
    return {span: made.get(span, lacking) for span in wanted}


def _sketches(one: Pass, spans: list[Span]) -> Iterator[tuple[Sketch, Result]]:
    start, end, speech = one.recording.start, one.recording.end, None
    if one.speech:
        grid, tier = one.speech
        speech = [span[:2] for span in TextGrid(grid).tier(tier).within(start, end)]
    with closing(Shelf()) as shelf, shelf.open(one.recording) as audio:
        audio.is_digesting = False
        yield from sketches(
            audio,
            one.settings,
            start=start,
            end=end,
            spans=spans,
            windows=one.windows,
            speech=speech,
        )


def _exhibit(sketch: Sketch, result: Result, row: Mapping[str, float]) -> Exhibit:
    again = {**result, "duration_s": result.duration_s}
    differences = [
        f"{name} is {again[name]:.2f}, not {value:.2f}"
        for name, value in row.items()
        if not isnan(value) and not abs(again[name] - value) <= COMPARED[name]
    ]
    remark = (
        f"This is not quite what the row measured: here {'; '.join(differences)}. The audio, the "
        "settings or the release of fastvoice differ. "
    ) * bool(differences)
    if not sketch.sound:
        return Exhibit(remark=f"{remark}There are no samples to show.", is_amiss=bool(differences))
    samples = np.concatenate(sketch.sound)
    samples /= np.abs(samples).max(initial=1)
    soundfile.write(sound := io.BytesIO(), samples, RATE, format="FLAC")
    remark += f"The player has the first {DETAIL_S} s." * (not sketch.is_detailed)
    picture = image_bytes(draw(sketch, result), "png")
    return Exhibit(picture, sound.getvalue(), remark.strip(), bool(differences))
