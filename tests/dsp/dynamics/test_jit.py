"""The Numba kernels load, compile and run wherever a process finds itself."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastvoice as fv

PRELUDE = """
import sys, numpy as np, fastvoice as fv
def measure(_=None):
    x = np.sin(np.arange(3000) * 0.07) + np.random.default_rng(0).normal(0, 0.05, 3000)
    return fv.rpde(x), round(fv.dfa(x), 9)
"""


def run(script, **environment):
    command = [sys.executable, "-W", "error::UserWarning", "-c", PRELUDE + script]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def expected():
    x = np.sin(np.arange(3000) * 0.07) + np.random.default_rng(0).normal(0, 0.05, 3000)
    return str((fv.rpde(x), round(fv.dfa(x), 9)))


def test_numba_waits_for_a_voice():
    script = "fv.catalogue(); fv.extract(np.zeros(800), 16000); print('numba' in sys.modules)"
    assert run(script) == "False"


def test_threads_race_to_compile_for_the_plainest_processor_and_fill_the_cache(expected, tmp_path):
    environment = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = """
from concurrent.futures import ThreadPoolExecutor
print(*set(ThreadPoolExecutor(4).map(measure, range(8))))
"""
    assert run(script, **environment) == expected
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert len(stored) == 2
    script = """
from multiprocessing import get_context
with get_context("spawn").Pool(1) as pool:
    assert pool.apply(fv.rpde, [np.tile(np.arange(137), 10)]) == 0
print(measure())
"""
    assert run(script, **environment) == expected
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")} == stored


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and knows where Linux keeps caches")
def test_forked_workers_run_with_no_writable_folder_and_bounds_checks(expected, tmp_path):
    # Files stand where the cache folders would go, which stops even the superuser.
    package = tmp_path / "fastvoice"
    shutil.copytree(Path(fv.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "dsp" / "dynamics" / "__pycache__"
    blocked.touch()
    script = """
from multiprocessing import get_context
first = measure()
with get_context("fork").Pool(2) as pool:
    print(*{first, *pool.map(measure, range(4))})
"""
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run(script, PYTHONPATH=str(tmp_path), NUMBA_BOUNDSCHECK="1", **folders) == expected
    assert not list(tmp_path.rglob("*.nbc"))


DFA = "print(round(fv.dfa(np.sin(np.arange(3000))), 9))"


@pytest.mark.parametrize("damage", [lambda data: data[:99], lambda data: data[:-999] + b"!" * 999])
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    expected = run(DFA, NUMBA_CACHE_DIR=str(tmp_path))
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert run(DFA, NUMBA_CACHE_DIR=str(tmp_path)) == expected
    assert path.read_bytes() != damaged


def test_a_warm_cache_is_used_where_nothing_can_be_written(tmp_path):
    environment = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    assert "data saved" in run(DFA, **environment)
    # This is how Numba tries a folder, and permissions would not stop the superuser.
    refuse = "import tempfile; tempfile.TemporaryFile = lambda **_: open('/absent/file'); "
    said = run(refuse + DFA, **environment)
    assert ("data loaded" in said, "data saved" in said) == (True, False)
