"""Compile Numba kernels, cached on disk where a folder is writable."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numba
from numba.core.registry import cpu_target

from fastvoice.dsp.dynamics import _lanes


def compile_kernel(function: Any, signature: Any, *variant: object) -> Callable[..., Any]:
    """Compile `function` for one signature. `variant` is whatever else shapes its code."""
    if vars(numba.config)["DISABLE_JIT"]:
        raise ValueError("RPDE and DFA run only when compiled: unset NUMBA_DISABLE_JIT")
    # Numba numbers the versions of a function in an index that it updates without a lock, so
    # workers that compile different versions at once can swap them. Each gets its own index.
    processor = cpu_target.target_context.codegen().magic_tuple()
    helpers = Path(_lanes.__file__).read_bytes()  # Numba watches only the function's own file.
    version = (signature, variant, processor, helpers, vars(numba.config)["BOUNDSCHECK"])
    function.__qualname__ = f"{function.__name__}_{crc32(repr(version).encode()):08x}"
    try:
        return _compile(function, signature, cache=True)
    except (RuntimeError, OSError):  # No folder is writable, or it is full.
        return _compile(function, signature, cache=False)


def _compile(function: Any, signature: Any, cache: bool) -> Callable[..., Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit([signature], cache=cache, **options)(function)
