"""URLs, through fsspec (the `remote` extra). Their credentials never leave this module."""

import hashlib
import io
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, Literal, TypeVar

from fastvoice.audio.views import View, buffered
from fastvoice.errors import import_extra

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

T = TypeVar("T")

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+://)(?:[^/]*@)?(.*)", re.S)
_SIGNING = re.compile(
    r"x-(amz|goog)-|.*(sig|token|key|secret|pass|auth|cred|expires|policy)|s[a-z]{1,4}=", re.I
)
_BLOCK_BYTES = 1 << 23
_WAITS_S = (0.1, 0.5, 2)  # Before each further try.
_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "Digest", "LastModified", "Last-Modified", "mtime")


def is_url(text: str) -> bool:
    return "://" in text and _URL.match(text) is not None


@dataclass(frozen=True)
class Url:
    """Its text, by `str`, is safe to show: it has no user, password or query."""

    address: str = field(repr=False)

    def __str__(self) -> str:
        scheme, rest = _URL.findall(self.address)[0]
        place, _, query = rest.partition("?")
        # What is left of a query may be all that tells two files apart, or a secret.
        naming = "&".join(part for part in query.split("&") if not _SIGNING.match(part))
        return (
            scheme + place + ("?" + hashlib.sha256(naming.encode()).hexdigest()[:8]) * bool(naming)
        )

    @property
    def name(self) -> str:
        return self.address.partition("?")[0].rstrip("/").rpartition("/")[2]

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        return buffered(_Remote(self))

    def stamp(self) -> str:
        """A server that names no version gives a stamp that never repeats."""
        versions = [str(self.info[name]) for name in _VERSION_FIELDS if self.info.get(name)]
        return f"{self.info.get('size')} {' '.join(versions) or time.time_ns()}"

    def find(self, pattern: bool) -> list[tuple[str, "Url"]]:
        """List the files below a folder, or those that match a pattern, sorted."""
        system, path = self._place
        found = self.attempt(lambda: system.glob(path) if pattern else system.find(path))
        scheme, host = re.findall(r"(.*?://)([^/]*)", self.address)[0]
        _, mark, query = self.address.partition("?")
        # Some systems name their files from the host's root, some with the host, and some whole.
        start = scheme + host if path.startswith("/") else scheme
        urls = (Url((name if is_url(name) else start + name) + mark + query) for name in found)
        return sorted(((str(url), url) for url in urls), key=lambda pair: pair[0])

    @cached_property
    def info(self) -> dict[str, Any]:
        system, path = self._place
        return self.attempt(lambda: system.info(path))

    def read(self, start: int, size: int | None) -> bytes:
        """Fetch a block, or the whole file if it is small or its server knows no ranges."""
        system, path = self._place
        is_whole = size is None or size <= _BLOCK_BYTES
        stop = None if is_whole else min(start + _BLOCK_BYTES, size or 0)

        def fetch() -> bytes:
            data = system.cat_file(path) if is_whole else system.cat_file(path, start, stop)
            if size is not None and len(data) not in (size, (stop or size) - start):
                raise ConnectionError
            return data

        return self.attempt(fetch)

    def attempt(self, action: Callable[[], T]) -> T:
        """Try again after a lost connection. Others' messages may quote the whole address."""
        waits = list(_WAITS_S)
        while True:
            try:
                return action()
            except Exception as error:  # Each protocol's library has errors of its own.
                cause = error.__cause__ if isinstance(error, FileNotFoundError) else None
                status = getattr(cause or error, "status", None)
                is_refusal = isinstance(cause or error, FileNotFoundError | PermissionError)
                is_final = is_refusal or (isinstance(status, int) and 400 <= status < 500)
                name = (
                    f"status {status}" if isinstance(status, int) else type(cause or error).__name__
                )
            if is_final or not waits:
                raise OSError(f"cannot read {self} ({name})")
            time.sleep(waits.pop(0))

    @cached_property
    def _place(self) -> tuple["AbstractFileSystem", str]:
        core = import_extra("fsspec.core", "remote", "a URL")
        try:
            return core.url_to_fs(self.address)
        except (ImportError, ValueError) as error:
            protocol = self.address.partition(":")[0]
            raise ValueError(
                f"cannot read {protocol} URLs: {error}".replace(self.address, str(self))
            ) from None

    def __getstate__(self) -> dict[str, object]:
        return {"address": self.address}


class _Remote(View):
    """Seeks in a URL, holding the one block that was last read."""

    def __init__(self, url: Url) -> None:
        self._url, self._size = url, url.info.get("size") or None
        self._start, self._block = 0, b""
        if self._size is None:
            self._block = url.read(0, None)
            self._size = len(self._block)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size or 0)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= (self._size or 0):
            return 0
        if not self._start <= self._position < self._start + len(self._block):
            start = self._position - self._position % _BLOCK_BYTES
            self._block = self._url.read(start, self._size)
            self._start = 0 if len(self._block) == self._size else start
        data = memoryview(self._block)[self._position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
