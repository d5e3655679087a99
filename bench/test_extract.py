"""File to row, beside openSMILE's 88 eGeMAPS values."""

import pytest

import fastvoice as fv
from bench import corpora, peers


@pytest.mark.parametrize("tool", ["fastvoice", "openSMILE"])
@pytest.mark.parametrize("features", [None, "all"])
@pytest.mark.parametrize("form", ["FLAC", "WAV"])
def test_file_to_row(race, clips, tmp_path, form, features, tool):
    kind, paths = clips
    paths = corpora.as_wav(paths, tmp_path) if form == "WAV" else paths

    def run():
        for path in paths:
            if tool == "openSMILE":
                peers.opensmile_egemaps(path)
            else:
                fv.extract(path, features=features)

    race(f"{features or 'default'} sets, {kind}, {form}", tool, run, corpora.seconds_in(paths))
