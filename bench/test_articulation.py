"""The 2018 paper's three feature sets, file to row, beside DisVoice's."""

import pytest

import fastvoice as fv
from bench import corpora, peers


@pytest.mark.parametrize("tool", ["fastvoice", "DisVoice"])
@pytest.mark.parametrize("sets", ["articulation", "phonation,articulation,prosody"])
def test_file_to_row(race, clips, tmp_path, sets, tool):
    kind, paths = clips
    paths = corpora.as_wav(paths, tmp_path)

    def run():
        for path in paths:
            if tool == "DisVoice":
                peers.disvoice(path, sets.split(","))
            else:
                fv.extract(path, features=sets)

    race(f"{sets.replace(',', ' + ')}, {kind}, WAV", tool, run, corpora.seconds_in(paths))
