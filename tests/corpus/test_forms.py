"""One corpus, in each form in which corpora ship, gives the values of its plain folder."""

import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import fastvoice as fv
from tests.recordings import RATE, encoded, save, vowel

NAMES = ["a.wav", "b.flac", "sub/c.wav"]
MEASURES = ["status", "duration_s", *fv.catalogue(None)]


@pytest.fixture(autouse=True)
def contents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    formats = (name.rpartition(".")[2] for name in NAMES)
    found = {
        n: encoded(vowel(100.0 + 40 * i, 1), f)
        for i, (n, f) in enumerate(zip(NAMES, formats, strict=True))
    }
    for name, content in found.items():
        save(Path("audio", name), content)
    return found


def lines(path, records):
    text = "".join(json.dumps(record) + "\n" for record in records).encode()
    return save(Path(path), gzip.compress(text) if path.endswith(".gz") else text)


def tar(path, members):
    with tarfile.open(path, "w:" + Path(path).suffix[1:].replace("tar", "")) as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def lhotse_recording(name):
    return {"id": name, "sources": [{"type": "file", "channels": [0], "source": f"audio/{name}"}]}


def lhotse_supervisions(_):
    lines("lists/recordings.jsonl.gz", map(lhotse_recording, NAMES))
    span = {"start": 0, "duration": 1.0, "channel": 0}
    return lines(
        "lists/supervisions.jsonl.gz", ({"id": n, "recording_id": n, **span} for n in NAMES)
    )


def kaldi(_):
    save(Path("train/wav.scp"), "".join(f"u{i} audio/{n}\n" for i, n in enumerate(NAMES)).encode())
    return "train"


def rttm(_):
    turns = (f"SPEAKER {Path(name).stem} 1 0.0 1.0 <NA> <NA> x <NA> <NA>\n" for name in NAMES)
    return save(Path("audio/turns.rttm"), "".join(turns).encode())


def hugging_face(contents):
    return pd.DataFrame(
        {"audio": [{"bytes": data, "path": name} for name, data in contents.items()]}
    )


def parquet(contents):
    hugging_face(contents).to_parquet("train.parquet")
    return "train.parquet"


def into_archive(contents):
    zipped("c.zip", contents)
    return save(Path("m.csv"), "\n".join(["path", *(f"c.zip/{n}" for n in NAMES)]).encode())


def in_shards(contents):
    for number, name in enumerate(NAMES):
        tar(f"shard-{number}.tar", {name: contents[name]})
    return "shard-*.tar"


PATHS = {"path": [f"audio/{name}" for name in NAMES]}
FORMS = {
    "NeMo": lambda _: lines(
        "audio/m.json", ({"audio_filepath": n, "duration": 0.1} for n in NAMES)
    ),
    "Lhotse recordings": lambda _: lines("lists/r.jsonl.gz", map(lhotse_recording, NAMES)),
    "Lhotse supervisions": lhotse_supervisions,
    "Kaldi": kaldi,
    "RTTM": rttm,
    **{
        end: lambda c, end=end: tar(f"c.{end}", c) for end in ("tar", "tar.gz", "tar.bz2", "tar.xz")
    },
    "shards": in_shards,
    "zip": lambda c: zipped("c.zip", c),
    "stored zip": lambda c: zipped("c.zip", c, zipfile.ZIP_STORED),
    "a manifest into an archive": into_archive,
    "Parquet": parquet,
    "a frame of bytes": hugging_face,
    "polars": lambda _: pytest.importorskip("polars").DataFrame(PATHS),
    "Arrow": lambda _: pytest.importorskip("pyarrow").table(PATHS),
    "bytes": lambda c: iter(c.values()),
    "pairs": lambda c: [soundfile.read(io.BytesIO(data)) for data in c.values()],
    "dicts": lambda c: ({"audio": {"bytes": data, "path": None}, "n": 1} for data in c.values()),
    "dicts of paths": lambda _: ({"path": path} for path in PATHS["path"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_values_of_the_folder_and_resumes(form, contents):
    wanted, seen = fv.extract_corpus("audio")[MEASURES], []
    for jobs in (2, 1):
        table = fv.extract_corpus(
            FORMS[form](contents), output="t.csv", jobs=jobs, progress=seen.append
        )
        pd.testing.assert_frame_equal(table[MEASURES], wanted)
    assert [(counts.done, counts.reused) for counts in seen[2::3]] == [(3, 0), (3, 3)]


def test_every_kind_of_source_reaches_a_process(contents):
    inputs = [FORMS[form](contents) for form in ("tar", "tar.gz", "zip", "Parquet", "RTTM")]
    table = fv.extract_corpus(inputs, processes=True, jobs=1)
    assert table["rpde"].tolist() == fv.extract_corpus("audio")["rpde"].tolist() * 5


def test_kaldi_s_segments_and_speakers_and_a_command_that_is_never_run():
    save(Path("train/wav.scp"), b"r1 audio/a.wav\nr2 touch ran; cat audio/a.wav |\n")
    save(Path("train/segments"), b"u1 r1 0.2 0.8\nu2 r1 0.5 -1\nu3 r2 0 1\nu4 r9 0 1\n")
    save(Path("train/utt2spk"), b"u1 007\nu2 007\nu3 012\nu4 012\n")
    table = fv.extract_corpus("train")
    assert table["speaker"].tolist() == ["007", "007", "012", "012"]
    assert table["duration_s"].fillna(0).tolist() == [0.6, 0.5, 0, 0]
    assert ("never runs" in table["message"][2], Path("ran").exists()) == (True, False)


def test_nemo_s_offsets_and_lhotse_s_cuts():
    wanted = fv.extract("audio/a.wav", start=0.25, end=0.75)["rpde"]
    nemo = lines("n.jsonl", [{"audio_filepath": "audio/a.wav", "offset": 0.25, "duration": 0.5}])
    cut = {"id": "c", "start": 0.25, "duration": 0.5, "channel": 0, "type": "MonoCut"}
    cut |= {
        "recording": lhotse_recording("a.wav"),
        "supervisions": [{"speaker": "007", "gender": "f"}],
    }
    table = fv.extract_corpus([nemo, lines("c.jsonl", [cut, {"id": "m", "type": "MixedCut"}])])
    assert table["rpde"].fillna(0).tolist() == [wanted, wanted, 0]
    assert table.loc[1, ["speaker", "sex"]].tolist() == ["007", "F"]
    with pytest.raises(ValueError, match="line 2"):
        fv.extract_corpus(save(Path("bad.jsonl"), b'{"path": "a.wav"}\n{"path": \n'))


def test_paths_that_could_start_from_two_folders_are_refused(contents):
    save(Path("train/audio/a.wav"), contents["b.flac"])
    with pytest.raises(ValueError, match="--root"):
        fv.extract_corpus(kaldi(contents))


def test_rttm_gives_a_row_for_each_talker_without_their_overlap():
    low, high = vowel(100.0, 1), vowel(200.0, 1)
    save(Path("talk.ogg"), encoded(np.r_[low, high, low + high, low], "OGG"))
    turns = [(0, 1, "low"), (1, 2, "high"), (2, 2, "low")]
    text = "".join(
        f"SPEAKER talk 1 {a} {length} <NA> <NA> {who} <NA> <NA>\n" for a, length, who in turns
    )
    table = fv.extract_corpus(save(Path("talk.rttm"), text.encode()), features="prosody")
    found = table[["speaker", "duration_s", "f0_mean_hz"]].round().to_numpy().tolist()
    assert found == [["low", 2, 100], ["high", 1, 200]]


def test_webdataset_s_labels_are_columns(contents):
    members = {
        "x.json": b'{"speaker": "007", "age": 63}',
        "x.wav": contents["a.wav"],
        "x.cls": b"1",
    }
    table = fv.extract_corpus(tar("s.tar.gz", members))
    assert table[["path", "speaker", "age", "cls"]].iloc[0].tolist() == [
        "s.tar.gz/x.wav",
        "007",
        63,
        1,
    ]


@pytest.mark.parametrize(
    "pack", [lambda m: tar("c.tar", m), lambda m: tar("c.tar.gz", m), lambda m: zipped("c.zip", m)]
)
def test_nested_and_escaping_members_are_failed_rows(pack, contents, tmp_path):
    audio = contents["a.wav"]
    path = pack({"../../x.wav": audio, "/y.wav": audio, "good.wav": audio, "inner.zip": b"PK"})
    table = fv.extract_corpus(path, frames="out/frames")
    assert table.loc[table["status"] == "ok", "path"].tolist() == [f"{path}/good.wav"]
    assert len(table) == 4
    assert [
        one.name
        for one in tmp_path.parent.rglob("*[xyd].wav.frames.csv")
        if tmp_path in one.parents
    ] == ["good.wav.frames.csv"]


def test_members_that_unpack_without_end_are_not_unpacked(contents):
    members = {"a.wav": contents["a.wav"], "bomb.wav": bytes(20 << 20)}
    assert fv.extract_corpus(zipped("c.zip", members))["status"].tolist() == ["ok", "failed"]
    with pytest.raises(ValueError, match=r"refused at bomb\.wav"):
        fv.extract_corpus(tar("c.tar.gz", members))


@pytest.mark.parametrize("name", ["c.tar", "c.tar.gz", "c.zip"])
def test_an_archive_that_is_cut_short_is_refused(name, contents):
    path = Path((zipped if name.endswith("zip") else tar)(name, contents))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match="cut short"):
        fv.extract_corpus(path)


def test_an_iterator_is_read_as_the_rows_are_taken():
    taken = []

    def endless():
        while True:
            taken.append(None)
            yield {"audio": (vowel(), RATE), "number": len(taken)}

    rows = fv.iter_corpus(endless(), features="voicing", jobs=1)
    assert [next(rows)["number"] for _ in range(40)] == list(range(1, 41))
    assert len(taken) < 3000


def test_extract_takes_bytes_dicts_and_tensors(contents):
    samples, wanted = soundfile.read("audio/a.wav", dtype="float32")[0], fv.extract("audio/a.wav")
    stereo = np.stack([0 * samples, samples])
    assert fv.extract(contents["a.wav"]) == fv.extract({"bytes": contents["a.wav"]}) == wanted
    assert fv.extract({"bytes": None, "path": "audio/a.wav"}) == wanted
    assert fv.extract({"array": stereo, "sampling_rate": RATE, "path": "absent.wav"}) == wanted
    assert fv.extract(samples[None], RATE) == wanted
    tensor = pytest.importorskip("torch").from_numpy(samples)[None].requires_grad_()
    assert fv.extract(tensor, RATE) == wanted


def test_an_iterator_may_reuse_its_array_and_close_its_files():
    def reusing(buffer):
        for hz in (100.0, 150.0, 200.0):
            buffer[:] = vowel(hz)
            yield buffer, RATE
        with Path("audio/a.wav").open("rb") as file:
            yield file

    table = fv.extract_corpus(reusing(vowel().copy()), features="prosody")
    assert table["f0_mean_hz"].round().tolist() == [100, 150, 200, 100]


def test_bytes_beside_paths_are_not_the_audio():
    assert (
        fv.extract_corpus(pd.DataFrame(PATHS | {"md5": b"1234"}))["status"].tolist() == ["ok"] * 3
    )


def test_labels_go_to_the_member_of_their_own_name(contents):
    members = {f"rec.{n}.wav": contents["a.wav"] for n in (1, 2)}
    members |= {f"rec.{n}.cls": str(n).encode() for n in (1, 2)}
    assert fv.extract_corpus(zipped("c.zip", members))["cls"].tolist() == [1, 2]


def test_damage_within_an_archive_is_noticed(contents):
    for path in map(
        Path, (tar("c.tar.gz", contents), zipped("c.zip", contents, zipfile.ZIP_STORED))
    ):
        path.write_bytes(path.read_bytes()[:5000] + b"!" + path.read_bytes()[5001:])
    with pytest.raises(ValueError, match="damaged"):
        fv.extract_corpus("c.tar.gz")
    assert fv.extract_corpus("c.zip")["status"].tolist() == ["failed", "ok", "ok"]


def test_rows_are_not_lost_with_an_archive_or_to_another_iterator(contents):
    fv.extract_corpus(in_shards(contents), output="t.csv")
    Path("shard-1.tar").unlink()
    with pytest.raises(FileExistsError, match="have left"):
        fv.extract_corpus("shard-*.tar", output="t.csv")
    fv.extract_corpus(({"path": path} for path in PATHS["path"]), output="u.csv")
    with pytest.raises(FileExistsError, match="another input"):
        fv.extract_corpus(iter([{"path": "audio/a.wav"}]), output="u.csv")
    assert len(pd.read_csv("t.csv")) == len(pd.read_csv("u.csv")) == 3


def test_the_channels_that_lhotse_nemo_and_kaldi_name_are_measured():
    save(Path("two.wav"), np.column_stack([vowel(100.0), 0.2 * vowel(200.0)]))
    recording = {"sources": [{"type": "file", "channels": [0, 1], "source": "two.wav"}]}
    cut = {"id": "c", "type": "MultiCut", "channel": [1], "recording": recording}
    save(Path("k/wav.scp"), b"r two.wav\n")
    save(Path("k/segments"), b"u r 0 0.5 1\n")
    nemo = lines("n.jsonl", [{"audio_filepath": "two.wav", "channel_selector": 1}])
    table = fv.extract_corpus([lines("c.jsonl", [cut]), nemo, "k"], features="prosody")
    assert table["f0_mean_hz"].round().tolist() == [200] * 3
