"""From folders, patterns and manifests to rows, windows and exports."""

import os
import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from praatio import textgrid
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import fastvoice as fv
from fastvoice.corpus.textgrids import write_tiers
from fastvoice.tables import read_provenance, read_table, recordings_root
from tests.recordings import RATE, encoded, save, speech, vowel


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_of(inputs, **options):
    return fv.extract_corpus(inputs, **{"features": "prosody", **options})


def make(folder, names):
    """Save vowels of 100, 110, 120... Hz."""
    for index, name in enumerate(names):
        save(folder / name, vowel(100.0 + 10 * index))


def pitches(table):
    return table["f0_mean_hz"].round(-1).tolist()


def test_all_audio_is_found_once_and_none_is_mixed_up(tmp_path):
    names = ["A.WAV", "one/a.wav", "one/deep/José  Müller.Wav", "two/a.wav"]
    make(tmp_path / "data", names)
    save(tmp_path / "data/one/._a.wav", b"\0\5\x16\7")
    save(tmp_path / "data/notes.docx", b"notes")
    (tmp_path / "data/again").symlink_to("two")
    (tmp_path / "data/one/loop").symlink_to("..")
    table = table_of(["data", "data/two", "./data/A.WAV"])
    assert table["path"].tolist() == [f"data/{name}" for name in names]
    assert pitches(table) == [100, 110, 120, 130]


def test_a_name_that_is_not_unicode_is_measured(tmp_path):
    try:
        make(tmp_path / "data", [os.fsdecode(b"caf\xe9.wav")])
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    assert pitches(table_of("data", output="table.csv")) == [100]


def test_a_bad_file_is_one_failed_row(tmp_path):
    make(tmp_path / "data", ["a.wav", "z.wav"])
    save(tmp_path / "data/empty.wav", b"")
    save(tmp_path / "data/text.wav", b"These are notes.")
    (tmp_path / "data/gone.wav").symlink_to("nowhere.wav")
    table = table_of("data")
    assert table["status"].tolist() == ["ok", "failed", "failed", "failed", "ok"]
    causes = ["empty", "No such file", "not audio"]
    assert all(cause in said for cause, said in zip(causes, table["message"][1:4], strict=True))
    assert table["f0_mean_hz"].isna().tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("given", ["empty", "absent", "absent.wav", "empty/{speaker}.wav", "*.wav"])
def test_matching_nothing_is_an_error(tmp_path, given):
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError):
        table_of(given)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "prosodi"}, "did you mean 'prosody'"),
        ({"windwo": 1}, "did you mean 'window'"),
        ({"hop": 1}, "needs a window"),
        ({"jobs": 0}, "jobs=0"),
        ({"output": "table.xlsx"}, "must end in .csv"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, options, message):
    make(tmp_path, ["a.wav"])
    with pytest.raises(ValueError, match=message):
        fv.iter_corpus("a.wav", **options)


def test_a_manifest_from_excel_equals_the_clean_one(tmp_path):
    make(tmp_path / "study", ["audio/a.wav", unicodedata.normalize("NFD", "audio/Zoë.wav")])
    clean = "path,speaker,sex,age,score\naudio/a.wav,007,F,63,1.5\naudio/Zoë.wav,012,M,,2\n"
    excel = "Visit 1;;;;\r\nPath;Speaker;Sex;Age;score\r\naudio\\a.wav;007;f;63,0;1,5\r\n;;;;\r\n"
    excel += "audio\\Zoë.wav;012;Male;;2\r\n"
    save(tmp_path / "study/clean.csv", clean.encode())
    save(tmp_path / "study/excel.csv", excel.encode("cp1252"))
    table = table_of("study/clean.csv", output="clean.csv")
    table_of("study/excel.csv", output="excel.csv")
    assert (table["speaker"].tolist(), pitches(table)) == (["007", "012"], [100, 110])
    assert (tmp_path / "excel.csv").read_bytes() == (tmp_path / "clean.csv").read_bytes()


@pytest.mark.parametrize("format", ["WAV", "FLAC"])
def test_start_and_end_give_the_values_of_that_excerpt(tmp_path, format):
    take = (speech(8) * 2**15).astype(np.int16)
    save(tmp_path / "long", encoded(take, format))
    save(tmp_path / "m.csv", b"path,start,end\nlong,1.5,4\nlong,0:05,\nlong,,2\nlong,60,61\n")
    rows = list(fv.iter_corpus("m.csv"))
    for row, part in zip(rows, np.s_[24_000:64_000, 80_000:, :32_000, 0:0], strict=True):
        expected = fv.extract(take[part], RATE)
        assert expected == {name: row[name] for name in expected}
        assert row["duration_s"] == len(take[part]) / RATE


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("path,start,end\na.wav,2,1\n", "line 2: start is 2 and end is 1"),
        ("path,start\na.wav,0\na.wav,soon\n", "line 3: start is 'soon'"),
        ("path,start\na.wav,0\na.wav,#REF!\n", "line 3: start is '#REF!'"),
        ("name,age\na.wav,2\n", "no column named path"),
        ("path,age\n", "lists no recordings"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_place(tmp_path, manifest, message):
    with pytest.raises(ValueError, match=message):
        table_of(save(tmp_path / "m.csv", manifest.encode()))


def test_a_bare_list_and_a_dataframe_are_manifests(tmp_path):
    make(tmp_path, ["a.wav", "b.wav"])
    assert pitches(table_of(save(tmp_path / "list.txt", b"b.wav\na.wav\n"))) == [110, 100]
    with pytest.warns(UserWarning, match="status is kept as manifest_status"):
        table = table_of(pd.DataFrame({"path": [tmp_path / "b.wav"], "status": ["PD"]}))
    assert table[["manifest_status", "status"]].to_numpy().tolist() == [["PD", "ok"]]


def test_a_pattern_joins_speakers_and_reports_the_unmatched(tmp_path):
    make(tmp_path / "data", ["read/007_1.wav", "vowel/pd_01_2.WAV", "vowel/x_1.wav", "stray.wav"])
    save(tmp_path / "speakers.csv", b"Subject;Age\n007;63\npd_01;71\nabsent;50\n")
    with pytest.warns(UserWarning) as notices:
        table = table_of("data/{task}/{speaker}_{take}.wav", speakers="speakers.csv")
    assert table[["task", "speaker", "take"]].to_numpy().tolist() == [
        ["read", "007", 1],
        ["vowel", "pd_01", 2],
        ["vowel", "x", 1],
    ]
    np.testing.assert_array_equal(table["age"], [63, 71, np.nan])
    named = [str(notice.message).rpartition(": ")[2] for notice in notices]
    assert named == ["data/stray.wav", "x", "absent"]


def test_an_ambiguous_name_is_not_guessed(tmp_path):
    make(tmp_path / "data", ["pd_01_vowel.wav"])
    with pytest.raises(ValueError, match="speaker could be 'pd' or 'pd_01'"):
        table_of("data", pattern="{speaker}_{task}.wav")
    assert table_of("data", pattern="{speaker}_{task:[a-z]+}.wav")["speaker"][0] == "pd_01"


def test_speakers_with_several_rows_need_a_column_that_tells_them_apart(tmp_path):
    make(tmp_path, ["a_1.wav", "a_2.wav"])
    visits = pd.DataFrame({"speaker": "a", "visit": [2, 1], "updrs": [30, 20]})
    assert table_of("{speaker}_{visit}.wav", speakers=visits)["updrs"].tolist() == [20, 30]
    with pytest.raises(ValueError, match="speaker 'a' is also in line 1"):
        table_of("{speaker}_*.wav", speakers=visits)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_the_written_table_is_the_returned_one_and_leads_back_to_the_audio(tmp_path, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    make(tmp_path / "study", ["=1+1.wav", "b.wav"])
    save(tmp_path / "study/m.csv", b"path,note\n=1+1.wav,<b>\nb.wav,@x\nabsent.wav,\n")
    output = tmp_path / f"results/table.{suffix}"
    table = table_of("study/m.csv", output=output, f0_min=75)
    assert_frame_equal(read_table(output), table, check_exact=True)
    assert suffix == "parquet" or "\n'=1+1.wav" in output.read_text()
    provenance = read_provenance(output)
    assert provenance["version"] == fv.__version__
    assert fv.Settings.of(**provenance["settings"]) == fv.Settings.of(features="prosody", f0_min=75)
    for source in (output, table):
        assert (recordings_root(source) / table["path"][1]).samefile("study/b.wav")


@pytest.mark.parametrize("jobs", [1, 2])
def test_windows_are_rows(tmp_path, jobs):
    paths = [save(tmp_path / f"{seed}.wav", speech(3, seed)) for seed in range(2)]
    rows = list(fv.iter_corpus(paths, window=2, hop=0.5, jobs=jobs))
    expected = [w for path in paths for w in fv.extract_windows(path, window=2, hop=0.5)]
    assert [row["start_s"] for row in rows[:3]] == [0, 0.5, 1]
    for row, window in zip(rows, expected, strict=True):
        assert window == {name: row[name] for name in window}
        assert (row["start_s"], row["end_s"]) == (window.start_s, window.end_s)


def test_frames_are_exported_under_distinct_names(tmp_path):
    paths = [save(tmp_path / f"data/{seed}/a.wav", speech(3, seed)) for seed in range(2)]
    table_of("data", frames="frames")
    for seed, path in enumerate(paths):
        frames, track = pd.read_csv(f"frames/{seed}/a.wav.frames.csv"), fv.pitch(path)
        np.testing.assert_allclose(frames["time_s"], track.times)
        np.testing.assert_allclose(frames["f0_hz"], track.f0, atol=1e-3)
        np.testing.assert_array_equal(frames["speech"], track.speech)


def test_exported_segments_read_back_as_the_same_speech(tmp_path):
    save(tmp_path / "data/a.wav", speech(8))
    ours = table_of("data", features="voicing", segments="grids")
    grid = textgrid.openTextgrid("grids/a.wav.segments.TextGrid", False)
    voiced = [b - a for a, b, label in grid.getTier("voicing").entries if label == "voiced"]
    assert sum(voiced) == pytest.approx(ours["voiced_s"][0])
    again = table_of("data", features="voicing", textgrids="grids", speech_tier="speech")
    assert again.pop("measured_with")[0] == ours.pop("measured_with")[0] + " speech_tier=speech"
    assert_frame_equal(again, ours)


@pytest.fixture
def aligned(tmp_path):
    take = np.concatenate([vowel(100.0, 1)[:RATE], vowel(200.0, 1)[:RATE]])
    take[15_000:18_000] = 0
    save(tmp_path / "a.wav", take)
    words = [(0, 0.1, "<p:>"), (0.1, 0.9, "=tief"), (0.9, 1.2, "sil"), (1.2, 1.8, "höher")]
    write_tiers(tmp_path / "a.TextGrid", {"ORT-MAU": words}, 2)
    return tmp_path / "a.TextGrid"


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tier_gives_the_intervals_to_measure(aligned, form, encoding):
    textgrid.openTextgrid(str(aligned), True).save(str(aligned), form, True)
    aligned.write_text(aligned.read_text("utf-8"), encoding, newline="\r\n")
    table = table_of("a.wav", interval_tier="ORT-MAU")
    assert table[["start_s", "end_s", "interval"]].to_numpy().tolist() == [
        [0.1, 0.9, "=tief"],
        [1.2, 1.8, "höher"],
    ]
    assert pitches(table) == [100, 200]


def test_a_tier_replaces_the_speech_detector(aligned):
    table = table_of("a.wav", features="voicing", speech_tier="ORT-MAU")
    assert table["speech_s"][0] == pytest.approx(1.4)


def test_a_missing_tier_or_textgrid_fails_its_row(aligned):
    assert "did you mean 'ORT-MAU'" in table_of("a.wav", speech_tier="ORT")["message"][0]
    aligned.write_text("not a TextGrid")
    assert "cannot be read" in table_of("a.wav", speech_tier="ORT")["message"][0]
    aligned.unlink()
    assert "a.TextGrid was not found" in table_of("a.wav", speech_tier="ORT")["message"][0]


def test_the_transformer_works_in_a_pipeline(tmp_path):
    f0 = np.arange(100.0, 220, 10)
    paths = [save(tmp_path / f"{hz}.wav", vowel(hz)) for hz in f0]
    pick = make_column_transformer(("passthrough", ["f0_mean_hz"]))
    pipeline = make_pipeline(fv.VoiceFeatures("prosody", n_jobs=2), pick, LinearRegression())
    np.testing.assert_allclose(cross_val_predict(pipeline, paths, f0, cv=3), f0, rtol=0.01)
    fitted = pickle.loads(pickle.dumps(clone(pipeline).fit(paths, f0)))
    assert fitted.predict([(vowel(155.0), RATE)]) == pytest.approx(155, rel=0.01)


def test_the_transformer_takes_paths_arrays_and_manifests(tmp_path):
    path = save(tmp_path / "a.wav", speech(), subtype="FLOAT")
    step = fv.VoiceFeatures(sample_rate=RATE)
    names = ["voiced_ratio", "rpde", "dfa_alpha", "dfa_logistic"]
    expected = [fv.extract(path)[name] for name in names]
    assert step.get_feature_names_out().tolist() == names
    for X in ([path], [speech()], speech()[None], np.array([["a.wav"]]), pd.Series([path])):
        assert step.fit_transform(X).to_numpy().tolist() == [expected]
    part = step.transform(pd.DataFrame({"path": ["a.wav"], "end": [2]}, index=["s1"]))
    assert part.loc["s1", "rpde"] == fv.extract(speech()[: 2 * RATE], RATE)["rpde"]
    with pytest.raises(ValueError, match=r"absent\.wav"):
        step.transform(["absent.wav"])
    assert step.set_params(on_error="nan").transform(["absent.wav"]).isna().all(axis=None)
