"""Time tools on the same job with pytest-benchmark, and print ratios from that one run."""

import time
from collections import defaultdict

import pytest

from bench import corpora
from bench.machine import one_core

OURS = "fastvoice"
TIMES = pytest.StashKey[dict]()


@pytest.fixture(scope="session", params=list(corpora.KINDS))
def clips(request):
    """The name of a kind of recording, and about a minute of it as 16 kHz FLAC files."""
    if not corpora.DATA.is_dir():
        pytest.skip("no real recordings: set FASTVOICE_DATA to their folder")
    return request.param, corpora.sample(request.param)


@pytest.fixture
def race(benchmark, request):
    """Call as `race(job, tool, run, seconds)`; tools that share a job are compared with ours."""

    def enter(job, tool, run, seconds, rounds=None):
        benchmark.group = job
        with one_core():
            started = time.perf_counter()
            try:
                run()
            except ImportError as error:
                pytest.skip(f"{tool} is not installed: {error}")
            rounds = rounds or max(2, min(7, int(1 / (time.perf_counter() - started))))
            benchmark.pedantic(run, rounds=rounds)
        times = request.config.stash.setdefault(TIMES, defaultdict(dict))
        times[job][tool] = benchmark.stats["min"] / seconds

    return enter


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("best of each tool's rounds")
    for job, tools in config.stash.get(TIMES, {}).items():
        terminalreporter.line(job, bold=True)
        for tool, cost in sorted(tools.items(), key=lambda item: item[1]):
            line = f"  {tool:34}{1000 * cost:9.3f} ms/s {1 / cost:9.0f}x real time"
            if OURS in tools and tool != OURS:
                line += f"   {OURS} is {cost / tools[OURS]:.1f}x as fast"
            terminalreporter.line(line)
