import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batcher
from fastvoice.dsp.frames import Frames
from fastvoice.engine.extraction import measure
from fastvoice.engine.spans import Span, sliding
from tests.batches import context

SPEECH = simulate.speech(6, seed=2).samples[:96000]


def limits(results):
    return [(result.start_s, result.end_s) for result in results]


@pytest.mark.parametrize(
    ("seconds", "window", "hop", "expected"),
    [
        (4, 2, 1, [(0, 2), (1, 3), (2, 4)]),
        (4.5, 2, 1, [(0, 2), (1, 3), (2, 4), (3, 4.5)]),
        (4, 2, None, [(0, 2), (2, 4)]),
        (1, 2, 0.5, [(0, 1)]),
        (6, 1, 3, [(0, 1), (3, 4)]),
        (0, 1, 1, [(0, 0)]),
    ],
)
def test_windows_cover_the_recording_and_no_more(seconds, window, hop, expected):
    samples = SPEECH[: int(seconds * 16000)]
    assert limits(fv.extract_windows(samples, 16000, window=window, hop=hop)) == expected


@pytest.mark.parametrize("main_talker", [False, True])
def test_live_windows_and_frames_arrive_within_the_documented_delay(main_talker):
    samples, options = np.tile(SPEECH, 7), {"main_talker": main_talker, "features": "voicing"}
    stream = fv.Stream(16000, window=2, hop=1, **options)
    windows = []
    for pushed, chunk in enumerate(samples.reshape(-1, 160), start=1):
        update = stream.push(chunk)
        windows += update.windows
        assert update.frames.stop >= pushed - 105
        assert len(windows) >= (pushed - 205) // 100
    windows += stream.flush().windows
    assert windows == list(fv.extract_windows(samples, 16000, window=2, hop=1, **options))
    assert stream.finish() == fv.extract(samples, 16000, **options)


def test_windows_follow_a_change_of_voice():
    low, high = (simulate.vowel(2, simulate.Voice(f0_hz=f0)).samples for f0 in (110, 220))
    rows = fv.extract_windows(np.concatenate([low, high]), 16000, window=2, features="prosody")
    assert [row["f0_mean_hz"] for row in rows] == pytest.approx([110, 220], rel=0.02)


def test_one_window_over_everything_is_the_whole():
    (row,) = fv.extract_windows(SPEECH, 16000, window=60, features="all")
    assert row == fv.extract(SPEECH, 16000, features="all")


def test_every_interval_gets_a_row_in_order():
    spans = [Span(0, 5, "long"), Span(1, 2, "inside"), Span(3, 3, "empty"), Span(9, 10, "late")]
    rows = list(measure(SPEECH, 16000, fv.Settings(), spans=spans))
    assert [row.label for row in rows] == ["long", "inside", "empty", "late"]
    assert ["no_samples" in row.flags for row in rows] == [False, False, True, True]
    with pytest.raises(ValueError, match="ordered by start"):
        list(measure(SPEECH, 16000, fv.Settings(), spans=spans[::-1]))


def test_an_excerpt_is_measured_alone_but_timed_in_its_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", SPEECH, 16000, subtype="FLOAT")
    frames = []
    settings = fv.Settings()
    (row,) = measure(tmp_path / "a.wav", None, settings, start=1, end=4, on_frames=frames.append)
    assert row == fv.extract(SPEECH[16000:64000], 16000)
    assert (row.start_s, row.end_s, row.duration_s) == (1, 4, 3)
    assert Frames.join(frames).times[[0, -1]].tolist() == [1, 3.99]
    rows = measure(SPEECH, 16000, settings, start=1, end=4, spans=sliding(2))
    assert limits(rows) == [(1, 3), (3, 4)]


def test_given_speech_replaces_the_detector():
    vowel = simulate.vowel(2, silence=1, snr_db=50).samples
    (row,) = measure(vowel, 16000, fv.Settings(), speech=[(0.5, 2), (1, 1.5)])
    assert row["speech_s"] == 1.5
    assert row["voiced_s"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("size", [1000, 300_000])
def test_a_refused_chunk_loses_nothing(size):
    stream = fv.Stream(16000)
    with pytest.raises(ValueError, match="NaN"):
        stream.push(np.full((size, 2), np.nan))
    stream.push(SPEECH[:50000])
    with pytest.raises(ValueError, match="NaN"):
        stream.push(np.append(np.ones(size), np.nan))
    with pytest.raises(ValueError, match="2 channels"):
        stream.push(np.ones((size, 2)))
    stream.push(SPEECH[50000:])
    assert stream.finish() == fv.extract(SPEECH, 16000)


def test_a_reused_buffer_is_not_kept():
    stream, buffer = fv.Stream(16000), np.empty(800, np.float32)
    for chunk in SPEECH.reshape(-1, 800):
        buffer[:] = chunk
        stream.push(buffer)
    assert stream.finish() == fv.extract(SPEECH, 16000)


def test_a_finished_stream_takes_no_more():
    stream = fv.Stream(16000)
    assert stream.finish() == stream.finish()
    with pytest.raises(ValueError, match="has ended"):
        stream.push(SPEECH)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature": "all"}, "did you mean 'features'"),
        ({"features": []}, "features is empty"),
        ({"f0_min": 300, "f0_max": 200}, "f0_max=200 must be a number from 375"),
        ({"band": "300-3400"}, "such as"),
        ({"band": (3400, 300)}, "low edge"),
        ({"channel": 0}, "counted from 1"),
        ({"hop": 1}, "hop needs a window"),
        ({"window": 0}, "at least"),
        ({"window": 600, "hop": 0.01}, "at least 0.6 seconds"),
    ],
)
def test_bad_options_name_their_fix(options, message):
    with pytest.raises(ValueError, match=message):
        fv.Stream(16000, **options)


def test_a_result_is_read_only():
    with pytest.raises(TypeError):
        fv.extract(SPEECH, 16000)["rpde"] = 0


@given(st.lists(st.integers(1, 2600), min_size=1, max_size=8), st.integers(1, 3000))
def test_batches_hold_voiced_runs_whole_or_cut_them_on_whole_seconds(lengths, step):
    voiced = np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
    frames = Frames(0, np.tile(voiced[:, None], 4).astype(np.float32))
    batcher = Batcher(0, None, context())
    parts = (frames.between(start, start + step) for start in range(0, len(frames), step))
    batches = [batch for part in parts for batch in batcher.push(part)] + [*batcher.finish()]
    assert np.array_equal(Frames.join([batch.frames for batch in batches]).values, frames.values)
    assert max(len(batch.frames) for batch in batches) <= 1050
    for batch in batches:
        cut = batch.frames.stop
        around = [(start, stop) for start, stop in runs(voiced) if start < cut < stop]
        assert batch.continues == bool(around)
        assert all((cut - start) % 1000 == 0 and stop - cut >= 50 for start, stop in around)


def test_the_last_window_tells_of_a_talker_on_another_channel():
    call = np.zeros((2 * len(SPEECH), 2), np.float32)
    call[: len(SPEECH), 0], call[len(SPEECH) :, 1] = SPEECH, SPEECH / 2
    *_, last = fv.extract_windows(call, 16000, window=3)
    assert "other_channel_active" in last.flags


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_a_chunk_may_be_overwritten_once_it_is_pushed(dtype):
    samples = (simulate.speech(1.5).samples * 9000).astype(dtype)[:24_000]
    stream, reused = fv.Stream(16_000), np.empty(160, dtype)
    for chunk in samples.reshape(-1, 160):
        reused[:] = chunk
        stream.push(reused)
    assert stream.finish() == fv.extract(samples, 16_000)
