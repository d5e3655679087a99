import numpy as np
import pytest
import soundfile
import soxr

import fastvoice as fv
from fastvoice import simulate
from tests.oracles import articulation as naive


@pytest.fixture(scope="module")
def take():
    return simulate.speech(12, seed=3, snr_db=40, consonant_s=0.12)


@pytest.fixture(scope="module")
def found(take):
    return fv.transition_spectrograms(take.samples, 16000)


def test_every_onset_and_offset_is_found_in_order(take, found):
    assert found.kinds.tolist() == ["onset", "offset"] * len(take.voiced_spans)
    np.testing.assert_allclose(found.times, take.voiced_spans.ravel(), atol=0.012)
    assert found.spectrograms.shape == (len(found), len(found.frequencies), len(found.lags))
    assert found.spectrograms.dtype == np.float32
    assert [*found.frequencies[[0, -1]], *found.lags[[0, -1]]] == [0, 7000, -0.064, 0.064]


def test_spectrograms_match_their_definition(take, found):
    window = np.sin(np.pi * (np.arange(512) + 0.5) / 512) ** 2
    for time, image in zip(found.times[::6], found.spectrograms[::6], strict=True):
        starts = np.round((time + found.lags) * 16000).astype(int) - 256
        power = np.array([naive.power_spectrum(take.samples[i:][:512], window) for i in starts])
        power = power[:, :225].T
        expected = 10 * np.log10(np.maximum(power / power.sum(axis=0).mean(), 1e-8))
        np.testing.assert_allclose(image, expected, atol=0.005)


def test_gain_and_dc_offset_change_nothing(take, found):
    changed = fv.transition_spectrograms(0.01 * take.samples + 0.002, 16000)
    np.testing.assert_array_equal(changed.times, found.times)
    assert np.abs(changed.spectrograms - found.spectrograms).mean() < 1e-3


def test_a_file_at_another_rate_gives_the_same_images(take, found, tmp_path):
    soundfile.write(tmp_path / "a.wav", soxr.resample(take.samples, 16000, 44100), 44100, "FLOAT")
    changed = fv.transition_spectrograms(tmp_path / "a.wav")
    np.testing.assert_allclose(changed.times, found.times, atol=0.011)
    assert np.median(np.abs(changed.spectrograms - found.spectrograms)) < 1e-3


def test_an_excerpt_keeps_the_files_own_times(take):
    start, end = take.pauses[[0, 1]].mean(axis=1)
    times = take.voiced_spans.ravel()
    excerpt = fv.transition_spectrograms(take.samples, 16000, start=start, end=end)
    np.testing.assert_allclose(excerpt.times, times[(times > start) & (times < end)], atol=0.012)


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(8000), simulate.vowel(1).samples])
def test_audio_without_transitions_gives_empty_arrays(samples):
    found = fv.transition_spectrograms(samples, 16000)
    assert found.spectrograms.shape == (0, 225, 17)
    assert len(found) == len(found.kinds) == 0


def test_digital_silence_lies_at_the_floor():
    found = fv.transition_spectrograms(simulate.vowel(1, silence=0.3).samples, 16000)
    assert found.kinds.tolist() == ["onset", "offset"]
    np.testing.assert_allclose(found.spectrograms[0, :, 0], -80, atol=1e-4)
