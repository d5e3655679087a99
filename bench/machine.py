"""What was measured on, and how time and memory are read."""

import os
import platform
import re
import resource
import time
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_limits

PACKAGES = (
    *("fastvoice", "numpy", "scipy", "numba", "soundfile", "soxr", "praat-parselmouth"),
    *("opensmile", "disvoice", "pysptk", "swift-f0", "pyrpde", "MFDFA", "logmmse"),
)


def _linux_field(file, name):
    path = Path("/proc", file)
    found = path.exists() and re.search(rf"^{name}\s*:\s*(.*)", path.read_text(), re.MULTILINE)
    return found[1] if found else ""


def describe():
    flags = _linux_field("cpuinfo", "flags").split()
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    return {
        "processor": _linux_field("cpuinfo", "model name") or platform.processor(),
        "vectors": " ".join(flag for flag in ("avx2", "avx512f") if flag in flags),
        "cores": os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
    } | {name: installed[name.lower()] for name in PACKAGES if name.lower() in installed}


def peak_mb():
    """Give this process's peak resident memory. On Linux, getrusage would include its parent's."""
    if high_water := _linux_field("self/status", "VmHWM"):
        return int(high_water.split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def best_time(run, budget_s):
    """Repeat `run` for about `budget_s`, and give its least CPU time and its output."""
    best = spent = 0
    while not best or spent < budget_s:
        started = time.process_time()
        output = run()
        took = time.process_time() - started
        best, spent = min(best or took, took), spent + took
    return best, output


@contextmanager
def one_core():
    """Keep to one core. Praat starts threads of its own, which only an affinity holds back."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    try:
        if cores:
            os.sched_setaffinity(0, {min(cores)})
        with threadpool_limits(1):
            yield
    finally:
        if cores:
            os.sched_setaffinity(0, cores)
