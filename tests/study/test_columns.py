import shlex

import numpy as np
import pandas as pd
import pytest

import fastvoice as fv
from fastvoice.study.columns import choose_features, sets_holding
from tests.cohorts import FEATURES, cohort


def with_noise(names):
    table = cohort().drop(columns=FEATURES)
    noise = np.random.default_rng(0).random((len(table), len(names)))
    return pd.concat([table, pd.DataFrame(noise, columns=names)], axis=1)


def test_only_the_catalogues_voice_columns_are_taken_by_default():
    others = ["duration_s", "sample_rate", "channel", "tremor"]
    chosen = choose_features(with_noise([*fv.catalogue(), *others]), "updrs")
    assert list(chosen.names) == [n for n, c in fv.catalogue().items() if c.role == "voice"]
    assert not {"voiced_s", "speech_s", "snr_db", "age"} & set(chosen.names)
    assert chosen.unknown == ["tremor"]


@pytest.mark.parametrize("ours", [[], ["rpde"]])
def test_another_tools_columns_are_never_guessed_but_listed_to_paste(ours):
    names = [*ours, "MRN", "Jitter(%)", "mfcc[1]", "F0, mean", "PIGD"]
    table = with_noise(names)
    with pytest.raises(ValueError, match="--features") as error:
        choose_features(table, "updrs")
    (pasted,) = shlex.split(str(error.value).rpartition("--features")[2])
    assert list(choose_features(table, "updrs", pasted).names) == names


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
