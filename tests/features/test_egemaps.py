import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp._frames import runs
from fastvoice.models import Model
from fastvoice.workflows import predict
from fastvoice.workflows.benchmark.peers import others
from fastvoice.workflows.demo import Site, simulate_cohort
from tests import sounds

NAMES = Path(__file__).with_name("egemaps_names.txt").read_text().split()  # As openSMILE has them.
COLUMNS = fv.catalogue("egemaps")
OF_THE_VOICE = [name for name in NAMES if COLUMNS[name].role == "voice"]
MAN = simulate.Voice(115, jitter_pct=0.6, shimmer_pct=4, hnr_db=24)
SPEECH = simulate.speech(14, MAN, seed=3).samples  # More than one batch.


def egemaps(samples, rate=16000, **options):
    return pd.Series(dict(fv.extract(samples, rate, features="egemaps", **options)))[NAMES]


def test_the_names_and_their_order_are_opensmiles():
    assert list(COLUMNS)[:88] == NAMES
    assert len(NAMES) == 88


def test_the_row_sums_up_the_smoothed_tracks():
    row, found = egemaps(SPEECH), fv.tracks(SPEECH, "all", 16000).astype(float)
    found["f0_st"], found["jitter"] = (
        12 * np.log2(found["f0_hz"] / 27.5),
        found["jitter_local_pct"] / 100,
    )
    smooth = found.rolling(3, center=True, min_periods=1).mean().where(found.notna())
    everywhere = {
        "F0semitoneFrom27.5Hz_sma3nz": "f0_st",
        "loudness_sma3": "loudness",
        "spectralFlux_sma3": "flux",
        "jitterLocal_sma3nz": "jitter",
        "shimmerLocaldB_sma3nz": "shimmer_db",
        "HNRdBACF_sma3nz": "hnr_db",
        "logRelF0-H1-H2_sma3nz": "h1_h2_uncorrected_db",
        "logRelF0-H1-A3_sma3nz": "h1_a3_uncorrected_db",
        **{f"mfcc{n}_sma3": f"mfcc{n}" for n in range(1, 5)},
        **{f"F{n}frequency_sma3nz": f"f{n}_hz" for n in range(1, 4)},
        **{f"F{n}bandwidth_sma3nz": f"b{n}_hz" for n in range(1, 4)},
        **{f"F{n}amplitudeLogRelF0_sma3nz": f"f{n}_level_db" for n in range(1, 4)},
    }
    by_voicing = {
        "alphaRatio{}": "alpha_ratio_db",
        "hammarbergIndex{}": "hammarberg_db",
        "slope{}0-500": "slope_0_500_db_per_hz",
        "slope{}500-1500": "slope_500_1500_db_per_hz",
        "spectralFlux{}": "flux",
        **{f"mfcc{n}{{}}": f"mfcc{n}" for n in range(1, 5)},
    }
    series = {stem: smooth[track] for stem, track in everywhere.items()}
    voicing = smooth["egemaps_voicing"]
    ahead = voicing.shift(-2, fill_value=voicing.iloc[-1]) > 0
    voiced = voicing.rolling(3, center=True, min_periods=1).mean() > 0
    for tag, chosen in (("V", ahead), ("UV", ~ahead)):
        series |= {f"{s.format(tag)}_sma3nz": smooth[t][chosen] for s, t in by_voicing.items()}
    expected = {"VoicedSegmentsPerSec": 100 * len(runs(voiced.to_numpy())) / len(voiced)}
    for stem, x in series.items():
        expected |= {f"{stem}_amean": x.mean(), f"{stem}_stddevNorm": x.std(ddof=0) / x.mean()}
        expected |= {f"{stem}_percentile{p}.0": x.quantile(p / 100) for p in (20, 50, 80)}
    for kind, chosen in (("VoicedSegmentLengthSec", voiced), ("UnvoicedSegmentLength", ~voiced)):
        seconds = np.diff(runs(chosen.to_numpy())) / 100
        expected |= {f"Mean{kind}": seconds.mean(), f"Stddev{kind}": seconds.std()}
    checked = [name for name in NAMES if name in expected]
    assert len(checked) == 76
    assert row[checked].to_dict() == pytest.approx({n: expected[n] for n in checked}, rel=3e-4)


@pytest.mark.parametrize("f0_hz", [90, 150, 240])
def test_a_vowel_gives_its_truth(f0_hz):
    voice = simulate.Voice(f0_hz, jitter_pct=1, shimmer_pct=5, hnr_db=40)
    samples = simulate.vowel(4, voice).samples
    row = egemaps(samples)
    f0_st = 12 * np.log2(f0_hz / 27.5)
    assert row["F0semitoneFrom27.5Hz_sma3nz_percentile50.0"] == pytest.approx(f0_st, abs=0.05)
    jitter_pct = fv.extract(samples, 16000, features="voice_report")["jitter_local_pct"]
    assert 100 * row["jitterLocal_sma3nz_amean"] == pytest.approx(jitter_pct, rel=0.02)
    assert row["shimmerLocaldB_sma3nz_amean"] == pytest.approx(20 * np.log10(1.05), rel=0.2)
    assert row["equivalentSoundLevel_dBp"] == pytest.approx(10 * np.log10(samples.var()), abs=0.1)
    for n, (hz, _) in enumerate(voice.formants[:3], 1):
        assert row[f"F{n}frequency_sma3nz_amean"] == pytest.approx(hz, rel=0.06)


@pytest.mark.parametrize("f0_hz", [100, 205])
def test_the_harmonics_levels_are_those_of_a_long_spectrum(f0_hz):
    samples = simulate.vowel(2, simulate.Voice(f0_hz), snr_db=80).samples
    row = egemaps(samples)
    level = 20 * np.log10(abs(np.fft.rfft(samples[8000:24000] * np.hanning(16000))))[::f0_hz]
    assert row["logRelF0-H1-H2_sma3nz_amean"] == pytest.approx(level[1] - level[2], abs=0.3)
    for n in (1, 2, 3):
        nearest = round(row[f"F{n}frequency_sma3nz_amean"] / f0_hz)
        found = row[f"F{n}amplitudeLogRelF0_sma3nz_amean"]
        assert found == pytest.approx(level[nearest] - level[1], abs=1)
    a3 = level[nearest - 1 : nearest + 2].max()
    assert row["logRelF0-H1-A3_sma3nz_amean"] == pytest.approx(level[1] - a3, abs=0.5)


def test_glides_and_swells_have_their_slopes_and_rates():
    time = np.arange(6 * 16000) / 16000
    semitones = np.interp(time % 1, [0, 0.25, 1], [0, 6, 0])
    swell = 1 + 0.6 * np.cos(2 * np.pi * 3 * time)
    row = egemaps(0.05 * swell * sounds.harmonics(150 * 2 ** (semitones / 12), 12))
    assert row["F0semitoneFrom27.5Hz_sma3nz_meanRisingSlope"] == pytest.approx(24, rel=0.12)
    assert row["F0semitoneFrom27.5Hz_sma3nz_meanFallingSlope"] == pytest.approx(8, rel=0.05)
    assert row["F0semitoneFrom27.5Hz_sma3nz_pctlrange0-2"] == pytest.approx(3.6, abs=0.1)
    assert row["loudnessPeaksPerSec"] == pytest.approx(3, abs=0.01)


def test_the_columns_that_follow_gain_say_so():
    loud, quiet = egemaps(SPEECH), egemaps(SPEECH / 8)
    moved = ~np.isclose(loud, quiet, rtol=1e-3, atol=0)
    assert set(loud.index[moved]) == set(NAMES) - set(OF_THE_VOICE)
    assert quiet["loudness_sma3_amean"] == pytest.approx(loud["loudness_sma3_amean"] / 8**0.66)


def test_what_is_undefined_is_nan_with_a_reason():
    held = simulate.vowel(2, MAN).samples[4000:-4000]
    row = fv.extract(held, 16000, features="egemaps")
    assert "two voiced runs" in row.reasons["StddevVoicedSegmentLengthSec"]
    silent = egemaps(np.zeros(16000)).dropna()
    assert all(re.match("loudness|spectralFlux", name) for name in silent.index)
    assert (silent == 0).all()


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_telephone_gives_no_third_formant_and_no_fundamental_to_refer_to(is_declared):
    # So gentle a filter takes 12 dB more from H1 than from H2, and is no measurable limit.
    thinned = soxr.resample(np.diff(SPEECH, 2), 16000, 8000)
    row = egemaps(SPEECH, band=(300, 3400)) if is_declared else egemaps(thinned, 8000)
    assert row.filter(regex="ogRelF0|F3").isna().all()
    assert row.filter(regex="F0semitone|F[12]frequency").notna().all()


def test_sound_that_was_left_out_counts_towards_nothing():
    vowel = simulate.vowel(3, replace(MAN, vibrato_pct=1)).samples
    with_cue = sounds.in_a_room(0.5, sounds.tones(1, 880), 0.5, vowel, 0.5)
    cued, plain = egemaps(with_cue), egemaps(sounds.in_a_room(1, vowel, 0.5))
    for name in ("loudness_sma3_amean", "VoicedSegmentsPerSec", "equivalentSoundLevel_dBp"):
        assert cued[name] == pytest.approx(plain[name], rel=0.05)


def test_resampled_zeros_are_still_digital_silence():
    padded = np.pad(SPEECH[:64000], 16000)
    plain, resampled = egemaps(padded), egemaps(soxr.resample(padded, 16000, 44100), 44100)
    spectral = r"mfcc\d_sma3_amean|(alpha|hammarberg).*UV"
    assert abs(resampled - plain).filter(regex=spectral).max() < 0.3  # A frame at each edge rings.


def test_a_pause_that_hums_is_still_a_pause():
    vowel = simulate.vowel(1.5, replace(MAN, vibrato_pct=1)).samples
    clean = sounds.in_a_room(1, vowel, 1, vowel, 1)
    humming = clean + 0.01 * sounds.tones(len(clean) / 16000, 50, count=9)
    assert fv.extract(humming, 16000)["excluded_s"] > 0.5
    timing = "^(Voiced|Mean)"
    found, expected = (egemaps(x).filter(regex=timing).to_dict() for x in (humming, clean))
    assert found == pytest.approx(expected, rel=0.05)


# How far a value may move, as (pattern, share of its size, amount): at another sample rate or with
# 5 ms cut from the end, and with 5 ms cut from the start, which moves every frame by half a step.
SAME_FRAMES = (
    ("stddevNorm", 0.05, 0.01),
    ("jitter|shimmer|HNR|Segment|Peaks|[sS]lope", 0.05, 1e-4),
    ("mfcc|alpha|hammarberg|ogRelF0|Level", 0, 0.1),
    ("", 0.01, 0),
)
OTHER_FRAMES = (
    ("stddevNorm|stddev.*Slope", 0.35, 0.05),
    ("jitter|shimmer|bandwidth|Segment|Peaks|Slope|FluxUV", 0.2, 0),
    ("slope", 0, 0.002),
    ("mfcc|alpha|hammarberg|ogRelF0|HNR|Level", 0, 0.7),
    ("F0semitone", 0, 0.3),
    ("", 0.05, 0),
)
CHAINS = {
    "44.1 kHz": (lambda x: (soxr.resample(x, 16000, 44100), 44100), SAME_FRAMES),
    "48 kHz": (lambda x: (soxr.resample(x, 16000, 48000), 48000), SAME_FRAMES),
    "offset": (lambda x: (x + 0.2, 16000), SAME_FRAMES),
    "5 ms from the end": (lambda x: (x[:-80], 16000), SAME_FRAMES),
    "5 ms from the start": (lambda x: (x[80:], 16000), OTHER_FRAMES),
}


def moved_too_far(samples, chain):
    change, tolerances = CHAINS[chain]
    before, after = egemaps(samples), egemaps(*change(samples))
    moved = {}
    for name in NAMES:
        share, amount = next(limit for pattern, *limit in tolerances if re.search(pattern, name))
        old, new = before[name], after[name]
        if name.endswith("stddevNorm") and abs(old) > 1:  # A mean near 0 makes any ratio.
            old, new = 1 / old, 1 / new
        if new != pytest.approx(old, rel=share, abs=amount):
            moved[name] = old, new
    return moved


@pytest.mark.parametrize("chain", CHAINS)
def test_the_recording_chain_hardly_matters(chain):
    assert moved_too_far(SPEECH, chain) == {}


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("speaker", ["ec01", "pd01"])
def test_the_recording_chain_hardly_matters_on_real_speech(data, speaker, chain):
    samples, rate = soundfile.read(data / f"italian/audio/it_{speaker}_s1_read_phrases_1.flac")
    assert moved_too_far(soxr.resample(samples, rate, 16000), chain) == {}


def test_opensmile_gives_the_same_where_it_is_right():
    pytest.importorskip("opensmile")
    ours, theirs = egemaps(SPEECH), pd.Series(others.egemaps(SPEECH, 16000))
    assert theirs.index.tolist() == NAMES
    for pattern, share, amount in (
        ("^loudness_sma3_(amean|stddevN|p)|Flux_|equivalent", 0.03, 0),
        ("Peaks|(alphaRatio|hammarbergIndex|mfcc1)V|FluxV", 0.05, 0),
        (r"mfcc\d_sma3_amean", 0, 0.6),
        ("F0semitone.*percentile", 0, 0.3),
    ):
        expected = theirs.filter(regex=pattern).to_dict()
        assert ours.filter(regex=pattern).to_dict() == pytest.approx(expected, share, amount)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_names_pass_through_tables_studies_and_models(run, tmp_path, suffix):
    manifest = simulate_cohort(tmp_path, Site("c", 3), 16, ("vowel_a",))
    table, out = tmp_path / f"table.{suffix}", tmp_path / "study"
    assert run("extract", manifest, "--features", "egemaps", "-o", table)[0] == 0
    read = getattr(pd, f"read_{suffix}")(table)
    assert [name for name in read if name in NAMES] == NAMES

    chosen = "F0semitoneFrom27.5Hz_sma3nz_pctlrange0-2", "logRelF0-H1-H2_sma3nz_amean"
    options = "--target", "updrs", "--repeats", 1, "-o", out
    code, _, said = run("severity", table, "--features", f"{chosen[0]},logRelF0-H1-H2*n", *options)
    assert code == 0, said
    assert Model.load(out).features == chosen
    from_table, from_audio = (predict(out, source)["predicted"] for source in (table, manifest))
    np.testing.assert_allclose(from_table, from_audio, rtol=1e-4)
