"""A manifest's cells are obeyed where they place or set something, and else copied as typed."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fastvoice as fv
from fastvoice.audio import replay
from fastvoice.tables import read_table
from tests.recordings import RATE, encoded, save, speech, vowel


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """Measures a manifest, given as text, of the 4 s of a.wav."""
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.wav", speech(5)[: 4 * RATE])

    def rows(text, **options):
        return fv.extract_corpus(save(tmp_path / "m.csv", text.encode()), **options)

    return rows


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        *((names, "1,2.5") for names in ("offset,duration", "start,duration", "Start (s),Dur")),
        *((names, "1,3.5") for names in ("start,stop", "start_time,end_time", "start_s,end_s")),
        *((names, "1,3.5") for names in ("onset,offset", "tmin,tmax", "Begin Time,End Time")),
        ("start,duration,end", "1,2.5,"),
        ("Start (mm:ss),length", "0:01,2.5 sec"),
        ("start_ms,end_ms", "1000,3500"),
        ("start,end,duration", "0:01,0:03.5,12"),
    ],
)
def test_the_usual_names_place_an_excerpt(rows, names, cells):
    wanted = fv.extract("a.wav", start=1, end=3.5)["rpde"]
    assert rows(f"path,{names}\na.wav,{cells}\n")[["duration_s", "rpde"]].iloc[0].tolist() == [
        2.5,
        wanted,
    ]
    assert fv.VoiceFeatures().transform(pd.read_csv("m.csv"))["rpde"].tolist() == [wanted]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("duration", 2),
        ("onset", 3),
        ("stop", "p"),
        ("start_time", "2024-01-02 10:00"),
        ("channel", "phone"),
    ],
)
def test_a_column_that_only_describes_places_nothing(rows, name, cell, recwarn):
    assert rows(f"path,{name}\na.wav,{cell}\n")["duration_s"].tolist() == [4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,onset,duration\na.wav,55,8\n", "could place an excerpt or describe a disease"),
        (
            "path,start,start_ms\na.wav,1,2000\n",
            "line 2: start_ms is '2000', which is not what start",
        ),
        ("path,f0_min\na.wav,75\na.wav,5\n", "line 3: f0_min=5"),
        ("path,start_time\na.wav,00:00:01:12\n", "line 2: start_time is"),
        ("path,start_sample\na.wav,16000\n", "give start_sample in seconds"),
        ("path,channel\na.wav,0\n", "line 2: channel=0 .* counted from 1"),
        ("path,channel\na.wav,B\n", "line 2: channel is 'B'"),
    ],
)
def test_a_cell_with_two_readings_or_none_is_refused(rows, text, message):
    with pytest.raises(ValueError, match=message):
        rows(text)


def test_our_own_windows_are_a_manifest(rows, recwarn):
    rows("path,start\na.wav,1\n", window=2, output="windows.csv")
    assert fv.extract_corpus("windows.csv")["duration_s"].tolist() == [2, 1]


def test_an_end_well_past_the_file_s_is_flagged(rows):
    flags = rows("path,start,end\na.wav,1,4.1\na.wav,1,9\na.wav,7,\n")["flags"]
    assert ["past_end" in said for said in flags] == [False, True, True]


@pytest.mark.parametrize(("form", "seconds"), [("h:mm", None), ("h:mm:ss", 120)])
def test_a_time_that_excel_took_for_hours_and_minutes_is_refused(rows, form, seconds):
    book = openpyxl.Workbook()
    for row in (["path", "start", "end"], ["a.wav", 0, datetime.time(0, 2)]):
        book.active.append(row)
    book.active["C2"].number_format = form
    book.save("m.xlsx")
    if seconds:
        assert fv.extract_corpus("m.xlsx")["end"].tolist() == [seconds]
    else:
        with pytest.raises(ValueError, match="end in cell C2"):
            fv.extract_corpus("m.xlsx")


def test_a_row_s_settings_act_on_that_row(rows, tmp_path):
    low, high = vowel(100.0, 1), vowel(300.0, 1)
    save(tmp_path / "b.wav", np.column_stack([np.r_[low, high], 0.5 * np.r_[high, high]]))
    own = [{"f0_max": 200}, {"f0_min": 250, "formant_ceiling": 4000}, {"channel": 2}, {}]
    text = "path,F0 min,f0_max,formant_ceiling,channel\n"
    text += "b.wav,,200,,\nb.wav,250,,4000,\nb.wav,,,,right\nb.wav,,,,\n"
    table = rows(text, features="prosody,articulation")
    for (_, row), settings in zip(table.iterrows(), own, strict=True):
        alone = fv.extract("b.wav", features="prosody,articulation", **settings)
        assert alone == row[list(alone)].to_dict()
    assert table["f0_mean_hz"].nunique() == 4
    assert "f0_max=200" in table["measured_with"][0]


def test_a_speaker_s_settings_and_a_frame_s_timedeltas_act_too(rows):
    frame = pd.DataFrame({"path": ["a.wav"], "speaker": "s", "end": pd.Timedelta(seconds=2)})
    table = fv.extract_corpus(frame, speakers=pd.DataFrame({"speaker": ["s"], "f0_min": 150}))
    assert table["rpde"][0] == fv.extract("a.wav", end=2, f0_min=150)["rpde"]


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
def test_cells_are_copied_as_typed(rows, output):
    typed = {"visit": ["1.1", "1.10"], "word": ["null", "a\u00a0b"], "dose": ["2.50", "-3"]}
    table = rows(pd.DataFrame({"path": "a.wav", **typed}).to_csv(index=False), output=output)
    is_text = output.endswith("csv")
    stored = pd.read_csv(output, dtype=str, na_filter=False) if is_text else pd.read_parquet(output)
    assert stored[list(typed)].to_dict("list") == typed
    assert table[list(typed)].to_dict("list") == typed | {"dose": [2.5, -3]}
    assert read_table(output)[["visit", "dose"]].equals(table[["visit", "dose"]])


def test_a_frame_keeps_its_index(rows):
    frame = pd.DataFrame({"path": "a.wav"}, index=[7, 3])
    assert fv.extract_corpus(frame).index.tolist() == [7, 3]
    assert fv.extract_corpus(frame, window=2, jobs=1).index.tolist() == [7, 7, 3, 3]
    assert fv.extract_corpus(frame, shard="2/2").index.tolist() == [3]
    named = fv.extract_corpus(frame.rename_axis("speaker"))
    assert named.groupby("speaker").size().to_dict() == {"3": 1, "7": 1}


def test_root_lets_a_manifest_stay_where_it_lies(rows, tmp_path, recwarn):
    save(tmp_path / "clips/b.mp3", encoded(vowel(), "MP3"))
    save(tmp_path / "validated.tsv", b'client_id\tpath\tsentence\nx\tb.mp3\t"Come in\n')
    assert fv.extract_corpus("validated.tsv", output="t.csv")["status"].tolist() == ["failed"]
    table = fv.extract_corpus("validated.tsv", root="clips", output="t.csv")
    assert table[["path", "sentence", "status"]].iloc[0].tolist() == ["b.mp3", '"Come in', "ok"]
    assert fv.extract_corpus("t.csv", features="voicing")["status"].tolist() == ["ok"]


@pytest.mark.parametrize("kept_bytes", [1 << 25, 1])
def test_excerpts_of_compressed_files_share_a_pass_in_any_order(tmp_path, monkeypatch, kept_bytes):
    files = [save(tmp_path / f"{seed}.mp3", encoded(speech(12, seed), "MP3")) for seed in range(2)]
    rng, passes, begin = np.random.default_rng(0), [], replay.Replay._begin
    manifest = pd.DataFrame(
        {"path": rng.choice(files, 24), "start": rng.uniform(0, 13, 24).round(2)}
    )
    manifest["end"] = manifest["start"] + rng.uniform(0.3, 6, 24).round(2)
    monkeypatch.setattr(replay.Replay, "_begin", lambda self: passes.append(begin(self)))
    monkeypatch.setattr(replay, "_KEPT_BYTES", kept_bytes)
    for row in fv.iter_corpus(manifest, features="voicing", jobs=2):
        alone = fv.extract(row["path"], start=row["start"], end=row["end"], features="voicing")
        assert (alone, " ".join(alone.flags)) == ({name: row[name] for name in alone}, row["flags"])
    assert (len(passes) == 2) == (kept_bytes > 1)
