import numpy as np
import pandas as pd
import pytest

import fastvoice as fv
from fastvoice.study.columns import choose_features, sets_holding
from fastvoice.tables import read_table
from tests.cohorts import FEATURES, cohort


def with_noise(names):
    table = cohort().drop(columns=FEATURES)
    noise = np.random.default_rng(0).random((len(table), len(names)))
    return pd.concat([table, pd.DataFrame(noise, columns=names)], axis=1)


def test_only_the_catalogues_voice_columns_are_taken_by_default():
    others = ["duration_s", "sample_rate", "channel", "tremor", "weight"]
    chosen = choose_features(with_noise([*fv.catalogue(), *others]), "updrs")
    assert list(chosen.names) == [n for n, c in fv.catalogue().items() if c.role == "voice"]
    assert not {"voiced_s", "speech_s", "snr_db", "age"} & set(chosen.names)
    assert chosen.doubtful == ("tremor",)


def test_a_table_from_elsewhere_loses_what_is_not_the_voice():
    voice = ["f1", "Jitter(%)", "read_duration_of_pauses", "voice_turbulence_index"]
    table = with_noise([*voice, "total_UPDRS", "hoehn_yahr", "test_time", "duration_s", "snr_db"])
    table = table.assign(
        item_18=table["updrs"] // 25,
        doubled=2 * table["updrs"],
        n=np.arange(len(table)),
        tremor=pd.factorize(table["speaker"])[0] ** 0.5,
    )
    chosen = choose_features(table, "updrs")
    assert list(chosen.names) == voice
    assert chosen.guessed


def test_one_name_of_ours_does_not_make_a_table_ours():
    assert choose_features(with_noise(["rpde", "dfa", "ppe"]), "updrs").names == (
        "rpde",
        "dfa",
        "ppe",
    )


def test_features_are_chosen_by_set_column_or_pattern():
    table = with_noise([*fv.catalogue(), "my_a", "my_b"])
    chosen = choose_features(table, "updrs", "voicing, speech_s,my_*")
    assert chosen.names == ("voiced_ratio", "speech_s", "my_a", "my_b")
    assert sets_holding(["timing", "dfa_*", "other"]) == ["nonlinear", "timing"]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("rpd", "did you mean 'rpde'"), ("updrs", "the target"), ("prosody", "--features prosody")],
)
def test_a_wrong_choice_is_named(wanted, message):
    with pytest.raises(ValueError, match=message):
        choose_features(cohort(), "updrs", wanted)


@pytest.mark.parametrize(
    ("name", "target", "first", "count"),
    [
        ("sakar2013", "updrs", "jitter_local", 23),
        ("sakar2013", "label", "jitter_local", 23),
        ("telemonitoring", "motor_UPDRS", "Jitter(%)", 16),
        ("hlavnicka2017", "updrs", "read_entropy_of_speech_timing", 24),
        ("hlavnicka2017", "label", "read_entropy_of_speech_timing", 24),
        ("hlavnicka2017", "18_Speech", "read_entropy_of_speech_timing", 24),
        ("little2008", "label", "MDVP:Fo(Hz)", 22),
    ],
)
def test_public_tables_keep_their_voice_columns_alone(data, name, target, first, count):
    names = choose_features(read_table(data / "tables" / f"{name}.csv"), target).names
    assert (names[0], len(names)) == (first, count)
    assert "status" not in names
