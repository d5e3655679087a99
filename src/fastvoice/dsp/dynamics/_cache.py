"""Two things that Numba's cache lacks: a checksum, and use from a folder that is read-only."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Self

from numba import config
from numba.core import caching

_SETTING = "CACHE_LOCATOR_CLASSES"
_lock = Lock()


class Files:
    """One kernel's files in one folder. Damaged machine code could crash, or give wrong values."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = Path(folder), name
        self._seal = self._folder / f"{name}.sha256"

    def are_intact(self) -> bool:
        try:
            return self._seal.read_bytes() == self._digest()
        except OSError:
            return False

    def seal(self) -> None:
        with suppress(OSError):
            self._seal.write_bytes(self._digest())

    def remove(self) -> None:
        for path in self._paths():
            path.unlink(missing_ok=True)

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob(f"*.{self._name}-*.nb[ic]"))

    def _digest(self) -> bytes:
        return hashlib.sha256(b"".join(map(Path.read_bytes, self._paths()))).digest()


class _Warm:
    """Makes one of Numba's locators take a folder that holds the kernel, writable or not."""

    get_cache_path: Callable[[], str]

    @classmethod
    def from_function(cls, function: FunctionType, file: str) -> Self | None:
        locator = cls(function, file)  # type: ignore[call-arg]
        return (
            locator if Files(locator.get_cache_path(), function.__qualname__).are_intact() else None
        )


class WarmChosen(_Warm, caching.UserProvidedCacheLocator):
    pass


class WarmInTree(_Warm, caching.InTreeCacheLocator):
    pass


class WarmAtHome(_Warm, caching.UserWideCacheLocator):
    pass


@contextmanager
def warm_folders_first() -> Iterator[None]:
    """Have Numba look in our order for a moment, unless the user has chosen an order."""
    order = [f"{__name__}.WarmInTree", f"{__name__}.WarmAtHome"]
    order += ["InTreeCacheLocator", "UserWideCacheLocator"]
    if vars(config)["CACHE_DIR"]:
        order = [f"{__name__}.WarmChosen", "UserProvidedCacheLocator", *order]
    with _lock:
        chosen = getattr(config, _SETTING)
        setattr(config, _SETTING, chosen or ",".join(order))
        try:
            yield
        finally:
            setattr(config, _SETTING, chosen)
