"""Compile Numba kernels, cached on disk where a folder is writable."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import numba
from llvmlite import binding
from numba import njit, types
from numba.extending import is_jitted

from fastvoice.dsp.dynamics._cache import Files, warm_folders_first

Kernel = Callable[..., None]

# Numba watches only the file of the function that it compiles.
_HELPERS = [
    Path(__file__).with_name(name) for name in ("_distances.py", "_lanes.py", "_vectors.py")
]
_CODE_SETTINGS = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX", "NUMBA_BOUNDSCHECK")


def compile_kernel(function: Kernel, signature: tuple[types.Type, ...], *variant: int) -> Kernel:
    """Compile `function` for one signature. `variant` is whatever else shapes its code."""
    # Numba numbers the versions of a function in an index that it updates without a lock, so
    # workers that compile different versions at once can swap them. Each gets its own index.
    version = repr((signature, variant, _target(), [path.read_bytes() for path in _HELPERS]))
    function.__qualname__ = f"{function.__name__}_{crc32(version.encode()):08x}"
    try:
        return _compile(function, signature, cache=True)
    except (RuntimeError, OSError):  # No folder is writable, or it is full.
        return _compile(function, signature, cache=False)


def _target() -> list[str | None]:
    """Describe what the code is compiled for: machines may share one cache."""
    target = [binding.get_process_triple(), sys.implementation.cache_tag, numba.__version__]
    if os.environ.get("NUMBA_CPU_NAME") != "generic":
        target.append(binding.get_host_cpu_name())
        with suppress(RuntimeError):  # LLVM cannot list them on every system.
            target.append(binding.get_host_cpu_features().flatten())
    return [*target, *map(os.environ.get, _CODE_SETTINGS)]


def _compile(function: Kernel, signature: tuple[types.Type, ...], *, cache: bool) -> Kernel:
    with warm_folders_first():
        kernel = njit(cache=cache, nogil=True, error_model="numpy")(function)
    if not is_jitted(kernel):
        raise ValueError("RPDE and DFA run only when compiled: unset NUMBA_DISABLE_JIT")
    files = Files(folder, function.__qualname__) if (folder := kernel.stats.cache_path) else None
    if files and not files.are_intact():
        files.remove()
    kernel.compile(signature)
    kernel.disable_compile()
    if files and kernel.stats.cache_misses:
        files.seal()
    return kernel
