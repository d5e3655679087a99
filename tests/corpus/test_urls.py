"""URLs, against a server on loopback that drops connections when told to."""

import re
import tarfile
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

import fastvoice as fv
from fastvoice.corpus import remote
from tests.recordings import clips

pytest.importorskip("aiohttp")


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        path, server = Path(self.translate_path(self.path)), self.server
        if not path.is_file():
            return super().do_GET()
        content, asked = path.read_bytes(), re.findall(r"\d+", self.headers.get("Range", ""))
        is_partial = asked and server.knows_ranges
        content = content[int(asked[0]) : int(asked[1]) + 1] if is_partial else content
        self.send_response(206 if is_partial else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        server.drops[path.name] -= 1
        server.sent += len(content)
        self.wfile.write(content[: len(content) // 2] if server.drops[path.name] >= 0 else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(remote, "_WAITS_S", (0, 0))
    clips(Path("served/audio"), 3)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory="served")) as server:
        server.drops, server.knows_ranges, server.sent = Counter(), True, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["audio/", "audio/*.wav", "m.csv", "c.tar", "c.tar.gz"])
@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_served_corpus_gives_the_values_of_its_folder(server, name, knows_ranges, monkeypatch):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 5000)
    server.knows_ranges = knows_ranges
    Path("served/m.csv").write_text("path\n" + "".join(f"audio/000{n}.wav\n" for n in range(3)))
    for packed, mode in (("c.tar", "w"), ("c.tar.gz", "w:gz")):
        with tarfile.open(f"served/{packed}", mode) as archive:
            archive.add("served/audio", "audio")
    table = fv.extract_corpus(f"{server.url}/{name}")
    assert table["rpde"].tolist() == fv.extract_corpus("served/audio")["rpde"].tolist()


def test_a_dropped_connection_is_tried_again_and_never_passes_for_the_end(server):
    server.drops.update({"0000.wav": 1, "0001.wav": 3})
    urls = [f"{server.url}/audio/000{n}.wav" for n in range(4)]
    first, second = (fv.extract_corpus(urls, output="t.csv") for _ in range(2))
    assert first["status"].tolist() == ["ok", "failed", "ok", "failed"]
    assert "404" in first["message"][3]
    assert second["rpde"][:3].tolist() == fv.extract_corpus("served/audio")["rpde"].tolist()


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
def test_credentials_reach_no_file(server, output):
    base = server.url.replace("//", "//user:hunter2@")
    Path("served/m.csv").write_text("path\naudio/0000.wav\nabsent.wav\n")
    signed = f"{base}/audio/0001.wav?X-Amz-Signature=hunter2"
    Path("m.csv").write_text(f"path,mirror\n{signed},{signed}#access_token=hunter2\n")
    inputs = [
        f"{base}/audio/0002.wav?token=hunter2",
        f"{base}/no.wav?k=hunter2",
        f"{base}/m.csv",
        "m.csv",
    ]
    table = fv.extract_corpus(inputs, output=f"out/{output}", frames="out/frames")
    assert table["status"].tolist() == ["ok", "failed", "ok", "failed", "ok"]
    assert table["path"][0] == f"{server.url}/audio/0002.wav"
    alone = fv.extract_corpus(inputs[2], output=f"out/alone-{output}")
    assert "hunter2" not in f"{table.to_csv()} {table.attrs} {alone.attrs}"
    for path in Path("out").rglob("*"):
        assert b"hunter2" not in bytes(path) + (path.read_bytes() if path.is_file() else b"")


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_an_archive_is_not_fetched_again_for_each_member(server, knows_ranges):
    server.knows_ranges = knows_ranges
    with tarfile.open("served/c.tar", "w") as archive:
        archive.add(clips(Path("many"), 30))
    assert len(fv.extract_corpus(f"{server.url}/c.tar", features="voicing", jobs=1)) == 30
    assert server.sent < 3 * Path("served/c.tar").stat().st_size


def test_urls_that_differ_only_in_their_query_stay_apart(server):
    urls = [
        f"{server.url}/audio/0000.wav?{query}" for query in ("spk=1", "spk=2", "token=3", "token=4")
    ]
    paths = fv.extract_corpus(urls, features="voicing")["path"]
    assert (len(paths), paths.nunique()) == (4, 3)
