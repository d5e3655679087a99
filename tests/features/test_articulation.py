import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batch, Batcher
from fastvoice.dsp.frames import HOP, RATE, Frames
from fastvoice.dsp.spectral.formants import LENGTH, formant_analyser
from fastvoice.dsp.spectral.spectra import emphasise
from fastvoice.dsp.speech.transitions import TransitionFinder
from fastvoice.dsp.tape import Tape, Tapes
from fastvoice.features.base import Totals
from fastvoice.features.sets import articulation
from fastvoice.settings import Settings
from tests.batches import context
from tests.oracles import articulation as naive

NAMES = [column.name for column in articulation.COLUMNS]
FIXED = Settings(formant_ceiling=5500)


def tapes_of(samples):
    tape = Tape(RATE)
    tape.append(samples)
    return Tapes(tape, tape, {RATE: tape})


def frames_of(voiced):
    values = np.ones((len(voiced), 4), dtype=np.float32)
    values[:, 0] = np.where(voiced, 120, np.nan)
    return Frames(0, values)


def true_voicing(take):
    return np.isfinite(take.f0_at(np.arange(-(-len(take.samples) // HOP)) / 100))


def measure(samples, voiced, band=(0, 8000), voiced_power=1.0):
    """Run the set on voicing that is given, not tracked."""
    accumulator = articulation.Articulation(FIXED)
    batcher = Batcher(0, tapes_of(samples), context(band, formant_ceiling=5500))
    for batch in (*batcher.push(frames_of(voiced)), *batcher.finish()):
        accumulator.add(batch)
    return dict(zip(NAMES, accumulator.values(Totals(voiced_power, *band)), strict=True))


def formant_tracks(samples, voiced):
    tracks = []
    for start, stop in runs(voiced):
        starts = np.arange(start, stop, 2) * HOP - LENGTH // 2
        starts = starts[(starts >= 0) & (starts + LENGTH <= len(samples))]
        tracks.append(formant_analyser(5500.0)(emphasise(samples), starts)[:, :2])
    return tracks


def formant_functionals(samples, voiced):
    tracks = formant_tracks(samples, voiced)
    orders = [naive.functionals([np.diff(t, n, axis=0) for t in tracks]) for n in range(3)]
    return np.stack(orders, axis=2).reshape(4, 6)


def test_the_488_columns_of_the_paper_come_first_and_in_its_order():
    assert NAMES[488:] == ["f1_hz_median", "f2_hz_median"]
    assert [NAMES[index] for index in (0, 22, 34, 46, 58, 116, 117, 121, 122, 487)] == [
        "onset_bark01_db_mean",
        "onset_mfcc01_mean",
        "onset_mfcc01_delta_mean",
        "onset_mfcc01_delta2_mean",
        "offset_bark01_db_mean",
        "f1_hz_mean",
        "f1_delta_hz_mean",
        "f2_delta2_hz_mean",
        "onset_bark01_db_sd",
        "f2_delta2_hz_kurtosis",
    ]


def test_a_run_of_30_ms_has_borders_and_a_shorter_one_has_none():
    voiced = np.repeat([False, True, False, True, False], [20, 2, 20, 3, 20])
    flags = dict.fromkeys(("first", "last", "resumes", "continues"), False)
    batch = Batch(frames_of(voiced), tapes_of(np.zeros(65 * HOP, np.float32)), context(), **flags)
    assert (TransitionFinder(640).push(batch)[0] / HOP).tolist() == [41.5, 44.5]


@given(st.lists(st.integers(1, 7), min_size=1, max_size=25), st.booleans(), st.data())
def test_transitions_do_not_depend_on_where_batches_end(lengths, opens_voiced, data):
    voiced = np.repeat((np.arange(len(lengths)) + opens_voiced) % 2 == 1, lengths)
    frames, tapes = frames_of(voiced), tapes_of(np.zeros(len(voiced) * HOP, np.float32))
    cuts = sorted({len(voiced), *data.draw(st.lists(st.integers(1, len(voiced))))})
    finder, found = TransitionFinder(1344), []
    for start, stop in zip([0, *cuts], cuts, strict=False):
        flags = dict.fromkeys(("first", "last", "resumes", "continues"), False)
        borders, onsets = finder.push(Batch(frames.between(start, stop), tapes, context(), **flags))
        found += zip(borders + start * HOP, onsets, strict=True)
    expected = [(frame * HOP - HOP // 2, onset) for frame, onset in naive.borders(voiced)]
    assert found == [pair for pair in expected if 1344 <= pair[0] <= len(voiced) * HOP - 1344]


def test_a_row_matches_its_definition_across_batches():
    take = simulate.speech(12, seed=1, consonant_s=0.06)
    voiced = true_voicing(take)
    blocks = []
    for kind in (True, False):
        frames = [frame for frame, onset in naive.borders(voiced) if onset == kind]
        tied = [naive.tied_border(take.samples, frame * HOP - HOP // 2, kind) for frame in frames]
        pairs = [naive.transition(take.samples, place) for place, _ in tied]
        others = np.array([frame for frame, _ in naive.borders(voiced)])
        runs_beside = np.array([np.sort(np.abs(others - frame))[1] for frame in frames])
        weights = np.minimum([db / 12 for _, db in tied], 1) * np.minimum((runs_beside - 2) / 6, 1)
        blocks.append(naive.functionals([energies + 20 for energies, _ in pairs], weights))
        for order in range(3):
            blocks.append(naive.functionals([np.diff(c, order, axis=0) for _, c in pairs], weights))
    expected = np.hstack([*blocks, formant_functionals(take.samples, voiced)]).ravel()
    found = measure(take.samples, voiced, voiced_power=0.01)
    np.testing.assert_allclose(list(found.values())[:488], expected, rtol=1e-4, atol=1e-4)
    medians = np.nanmedian(np.vstack(formant_tracks(take.samples, voiced)), axis=0)
    np.testing.assert_allclose(list(found.values())[488:], medians, rtol=5e-4)


def test_a_vowel_cut_into_batches_has_no_transition_and_loses_no_difference():
    samples = simulate.vowel(21).samples
    voiced = np.ones(2100, dtype=bool)
    table = np.reshape(list(measure(samples, voiced).values())[:488], (4, 122))
    assert np.isnan(table[:, :116]).all()
    expected = formant_functionals(samples, voiced)
    np.testing.assert_allclose(table[:, 116:], expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("band", "bark", "others"),
    [
        ((0, 8000), range(1, 23), True),
        ((80, 7300), range(1, 23), True),
        ((150, 7000), range(1, 23), True),
        ((160, 6700), range(3, 22), True),
        ((0, 3900), range(1, 18), True),
        ((300, 3400), range(4, 17), True),
        ((0, 2000), range(1, 14), False),
        ((np.nan, np.nan), (), False),
    ],
)
def test_what_the_band_lacks_is_nan(band, bark, others):
    take = simulate.speech(3)
    for name, value in measure(take.samples, true_voicing(take), band).items():
        held = int(name.split("bark")[1][:2]) in bark if "bark" in name else others
        assert np.isfinite(value) == held, name


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(0, HOP - 1))
def test_any_short_input_gives_a_row_without_infinities(voiced, shortfall):
    samples = np.random.default_rng(0).standard_normal(len(voiced) * HOP - shortfall)
    assert not np.isinf(list(measure(samples.astype(np.float32), voiced).values())).any()


def row_of(samples, rate=RATE, **options):
    result = fv.extract(samples, rate, features="articulation", **options)
    return {name: result[name] for name in NAMES}


@pytest.mark.parametrize("vowel", "aeiou")
@pytest.mark.parametrize("rate", [8000, 16000])
def test_formants_of_simulated_vowels_are_within_five_percent(vowel, rate):
    truth = simulate.VOWELS[vowel]
    voice = simulate.Voice(105, 0.4, 2.5, 28, truth, aspirated=True)
    row = row_of(soxr.resample(simulate.vowel(1, voice).samples, RATE, rate), rate)
    found = row["f1_hz_mean"], row["f2_hz_mean"]
    assert found == pytest.approx((truth[0][0], truth[1][0]), rel=0.05)
    assert np.isnan([row[name] for name in NAMES if "set_" in name]).all()


@pytest.mark.parametrize("vowel", "aeo")
@pytest.mark.parametrize("f0_hz", [90, 110, 190])
def test_the_telephone_band_invents_no_formant_below_its_edge(vowel, f0_hz):
    truth = simulate.VOWELS[vowel]
    voice = simulate.Voice(f0_hz, 0.4, 2.5, 28, truth, aspirated=True)
    row = row_of(simulate.vowel(0.6, voice).samples, band=(300, 3400))
    found = row["f1_hz_mean"], row["f2_hz_mean"]
    assert found == pytest.approx((truth[0][0], truth[1][0]), rel=0.15)


def test_the_ceiling_follows_a_short_vocal_tract():
    truth = tuple((1.4 * hz, width) for hz, width in simulate.VOWELS["o"])
    samples = simulate.vowel(1, simulate.Voice(105, formants=truth)).samples
    errors = [abs(row_of(samples, formant_ceiling=hz)["f2_hz_mean"] - 1232) for hz in (7000, 3000)]
    assert errors[0] < 40 < errors[1]


@pytest.mark.parametrize(("f0_hz", "size"), [(110, 0.93), (215, 1.17), (250, 1.3)])
@pytest.mark.parametrize("vowel", "aeiou")
def test_the_ceiling_fits_a_man_a_woman_and_a_child(f0_hz, size, vowel):
    truth = tuple((size * hz, width) for hz, width in (*simulate.VOWELS[vowel], (5500, 350)))
    samples = simulate.vowel(0.5, simulate.Voice(f0_hz, 0.5, 3, 26, truth, aspirated=True)).samples
    assert row_of(samples)["f2_hz_mean"] == pytest.approx(truth[1][0], rel=0.08)


def test_noise_does_not_merge_the_formants_of_u():
    voice = simulate.Voice(120, 0.4, 2.5, 24, simulate.VOWELS["u"])
    samples = simulate.vowel(1, voice).samples
    assert (
        row_of(samples)["f2_hz_mean"] < 1000 < row_of(samples, formant_ceiling=5500)["f2_hz_mean"]
    )


def test_trimming_5_ms_hardly_moves_the_higher_moments():
    voices = [simulate.Voice(f0, 0.8, 4, 20) for f0 in range(95, 240, 12)]
    takes = [simulate.speech(8, v, seed=int(v.f0_hz), snr_db=35).samples for v in voices]
    before, after = (np.array([[*row_of(x[cut:]).values()] for x in takes]) for cut in (0, 80))
    moved = np.abs(after - before) > before.std(axis=0) / 2
    assert np.median(moved.sum(axis=1)) <= 18


@pytest.mark.parametrize("change", ["5 ms", "44.1 kHz"])
def test_no_mean_moves_by_a_tenth_of_its_sd(change):
    samples = simulate.speech(60, snr_db=35).samples
    before = row_of(samples)
    if change == "5 ms":
        after = row_of(samples[80:])
    else:
        after = row_of(soxr.resample(samples, RATE, 44100), 44100)
    for name in NAMES[:122]:
        assert abs(after[name] - before[name]) < 0.1 * before[name[:-4] + "sd"], name


def test_a_call_gives_the_same_row_at_whatever_rate_it_is_stored():
    call = soxr.resample(simulate.speech(20, snr_db=35).samples, RATE, 8000)
    native = row_of(call, 8000)
    stored = row_of((soxr.resample(call, 8000, 44100) * 32768).round().astype(np.int16), 44100)
    for name in NAMES[:122]:
        if "bark" in name and int(name.split("bark")[1][:2]) > 17:
            assert np.isnan([native[name], stored[name]]).all(), name
        else:
            assert abs(stored[name] - native[name]) < 0.1 * native[name[:-4] + "sd"], name


@pytest.fixture(scope="module")
def reading():
    return simulate.speech(12, seed=4, snr_db=35).samples


@pytest.mark.parametrize("size", [160, 7919])
def test_chunking_changes_no_bit(reading, size):
    stream = fv.Stream(RATE, features="articulation")
    for start in range(0, len(reading), size):
        stream.push(reading[start : start + size])
    result = stream.finish()
    assert {name: result[name] for name in NAMES} == row_of(reading)


@pytest.mark.parametrize("gain", [1e-4, 0.3, 1e3])
def test_gain_changes_nothing(reading, gain):
    assert row_of(gain * reading) == pytest.approx(row_of(reading), rel=1e-3, abs=1e-2)
