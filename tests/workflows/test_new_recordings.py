"""What a model makes of recordings unlike its training ones."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal

import fastvoice as fv
from fastvoice import simulate
from fastvoice.study import classify
from fastvoice.workflows import predict
from fastvoice.workflows import voice_check as check
from tests.cohorts import QUICK

RATE = 16_000


def vowel(i):
    rng, ill = np.random.default_rng(i), i % 2
    voice = simulate.Voice(
        rng.uniform(100, 220),
        rng.uniform(0.3, 0.9) + ill / 2,
        rng.uniform(2, 5),
        rng.uniform(20, 28) - 6 * ill,
    )
    take = simulate.vowel(rng.uniform(1, 1.5), voice, seed=i).samples
    return take * signal.windows.tukey(len(take), 0.1)


def padded(samples):
    quiet = np.random.default_rng(0).normal(0, 1e-4, (2, RATE // 2))
    return np.r_[quiet[0], samples, quiet[1]]


def tune(intervals):
    t, roots = np.arange(RATE // 2) / RATE, (0, 7, 5, 12, 9)
    partials = [
        [(110 * k * 2 ** ((root + step) / 12), 1 / k) for step in intervals for k in range(1, 30)]
        for root in roots
    ]
    return np.concatenate(
        [
            sum(a * np.sin(2 * np.pi * hz * t) for hz, a in note if hz < 7900) * np.exp(-4 * t)
            for note in partials
        ]
    )


def other_sounds():
    hiss = np.random.default_rng(0).standard_normal(3 * RATE)
    rumble = signal.lfilter(*signal.butter(2, [180, 200], "band", fs=RATE), hiss)
    mains = sum(np.sin(2 * np.pi * 120 * k * np.arange(3 * RATE) / RATE) / k for k in range(1, 20))
    sounds = [
        hiss,
        hiss / 6 + rumble / rumble.std(),
        mains + hiss / 100,
        tune([0]),
        tune([0, 4, 7]),
    ]
    return [0.05 * sound / sound.std() for sound in sounds]


def written(folder, name, takes):
    paths = [folder / f"{name}{i}.wav" for i in range(len(takes))]
    for path, take in zip(paths, takes, strict=True):
        soundfile.write(path, take, RATE)
    return paths


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Thirty trimmed vowels, but for three that keep their silence."""
    takes = [padded(vowel(i)) if i < 3 else vowel(i) for i in range(30)]
    paths = written(tmp_path_factory.mktemp("vowels"), "a", takes)
    manifest = pd.DataFrame(
        {"path": map(str, paths), "speaker": range(30), "label": ["HC", "PD"] * 15}
    )
    return fv.extract_corpus(manifest, features="all")


def trained(table, features):
    return classify(table, "label", features=features, validation=QUICK, confounds=False).model


def test_silence_around_new_vowels_leaves_their_scores(table, tmp_path):
    model, takes = (
        trained(table, "phonation,prosody,onset_*,offset_*"),
        [vowel(i) for i in range(30, 42)],
    )
    bare = predict(model, written(tmp_path, "bare", takes))["score_PD"]
    quiet = predict(model, written(tmp_path, "quiet", [*map(padded, takes)]))["score_PD"]
    assert min(bare.count(), quiet.count()) == 12
    assert bare.corr(quiet) > 0.9
    assert quiet.std() > 0.8 * bare.std()


@pytest.mark.parametrize("features", ["voicing,nonlinear", "phonation,articulation,prosody"])
def test_noise_and_music_get_a_reason_and_no_prediction(table, tmp_path, features):
    model, paths = trained(table, features), written(tmp_path, "x", [*other_sounds(), vowel(31)])
    found = predict(model, paths)
    assert list(found["status"]) == ["failed"] * 5 + ["ok"]
    assert found["predicted"][:5].isna().all()
    assert found["message"][:5].str.contains("voice").all()
    alone = predict(model, paths[0])
    assert (list(alone.columns), alone["status"].item()) == (list(found.columns), "failed")


@pytest.mark.parametrize("corpus", ["pvqd", "phone"])
def test_real_voices_pass_for_voices_however_hoarse(data, corpus):
    table = fv.extract_corpus(data / corpus / "manifest.csv", features=[check.VoiceCheck])
    assert table["resonance_db"].min() > 1.5 * check.LEAST_RESONANCE_DB
    assert table["wander_cents"].min() > 2 * check.LEAST_WANDER_CENTS
