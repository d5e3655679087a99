"""Shards merge into the table of an undivided run, and their Parquet files open together."""

from pathlib import Path

import pandas as pd
import pytest

import fastvoice as fv
from fastvoice.corpus.merge import merge
from fastvoice.tables import read_provenance, read_table
from tests.recordings import clips, save


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips(Path("data"), 5)
    cells = ["63,=1+1,", "70,,", ',"a\nb",0.1', "1.50,-2,", ",,", ",,"]
    Path("m.csv").write_text(
        "path,age,note,start\n" + "".join(f"data/000{n}.wav,{c}\n" for n, c in enumerate(cells))
    )


def shards(suffix, count=3, **options):
    parts = [f"parts/{number}.{suffix}" for number in range(1, count + 1)]
    for number, part in enumerate(parts, 1):
        fv.extract_corpus("m.csv", shard=(number, count), output=part, **options)
    return parts


@pytest.mark.parametrize("options", [{}, {"window": 0.2}], ids=str)
@pytest.mark.parametrize(
    ("suffix", "merged", "count"),
    [("csv", "csv", 3), ("tsv", "csv", 8), ("parquet", "parquet", 8), ("csv", "parquet", 2)],
)
def test_merged_shards_are_the_undivided_table(run, suffix, merged, count, options):
    fv.extract_corpus("m.csv", output=f"whole.{merged}", **options)
    assert run("merge", *shards(suffix, count, **options)[::-1], "-o", f"t.{merged}")[0] == 0
    assert Path(f"t.{merged}").read_bytes() == Path(f"whole.{merged}").read_bytes()
    assert read_provenance(f"t.{merged}") == read_provenance(f"whole.{merged}")


def test_missing_repeated_unlike_edited_and_unfinished_parts_are_refused():
    one, two, three = shards("csv")
    fv.extract_corpus("m.csv", shard="3/3", output="other.csv", f0_min=80)
    fv.extract_corpus("m.csv", shard="3/4", output="fourth.csv")
    fv.extract_corpus("m.csv", output="whole.csv")
    fv.extract_corpus("m.csv", shard="3/3", output="elsewhere.csv", root="data")
    Path("m.csv").write_text(Path("m.csv").read_text().replace("63", "36"))
    fv.extract_corpus("m.csv", shard="3/3", output="later.csv")
    for last, message in {
        two: "2/3 is repeated",
        "other.csv": "f0_min",
        "fourth.csv": "one of 4 shards",
        "whole.csv": "not from",
        "elsewhere.csv": "different lists",
        "later.csv": "different lists",
    }.items():
        with pytest.raises(ValueError, match=message):
            merge([one, two, last], Path("t.csv"))
    with pytest.raises(ValueError, match="missing: 2/3"):
        merge([one, three], Path("t.csv"))
    Path(three).write_text(Path(three).read_text() + "\n")
    with pytest.raises(ValueError, match="edited"):
        merge([one, two, three], Path("t.csv"))
    save(Path(f"{one}.partial"), b"")
    with pytest.raises(ValueError, match="unfinished"):
        merge([one, two, three], Path("t.csv"))
    assert not list(Path().glob("t.csv*"))


@pytest.mark.parametrize("shard", ["0/4", "5/4", "3"])
def test_shards_count_from_one(shard):
    with pytest.raises(ValueError, match="like 3/16"):
        fv.iter_corpus("m.csv", shard=shard)


def test_parquet_parts_open_together_whatever_their_cells_hold():
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    shards("parquet")
    Path("n.csv").write_text("path,age,note,start\nabsent.wav,old,7,1\n")
    fv.extract_corpus("n.csv", output="parts/other.parquet")
    assert len(pd.read_parquet("parts")) == len(polars.read_parquet("parts/*.parquet")) == 7
    assert duckdb.sql("SELECT count(rpde) FROM 'parts/*.parquet'").fetchall() == [(5,)]
    assert read_table("parts/1.parquet")["age"].tolist() == [63, 70]
