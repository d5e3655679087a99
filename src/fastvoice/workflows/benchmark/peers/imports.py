"""Importing peers that have not kept up with their own dependencies."""

import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def standing_in(*modules: str) -> Iterator[None]:
    """Supply empty modules that a peer imports and then does not use."""
    absent = [module for module in modules if module not in sys.modules]
    for module in absent:
        sys.modules[module] = types.ModuleType(module)
        vars(sys.modules[module])["Tensor"] = type("Tensor", (), {})
    try:
        yield
    finally:
        for module in absent:
            del sys.modules[module]
