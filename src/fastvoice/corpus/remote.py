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

_URL = re.compile(r"\s*(?:\w+::)*[a-zA-Z][a-zA-Z0-9+.-]+://")
_USER = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(?:https?|ftp)://[^?#\s]*(?P<query>[?#]\S*)", re.I)
_SIGNING = re.compile(
    r"(x-amz-[^=]*|x-goog-[^=]*|signature|sig|(access_)?token|expires|policy|key-pair-id"
    r"|awsaccesskeyid|googleaccessid|api_?key|password|secret)=",
    re.I,
)
_AZURE_SIGNING = re.compile(r"(s[eprtv]|s[ps]r|srt|ss|si|sk\w+)=")
_BLOCK_BYTES = 1 << 23
_WAITS_S = (0.1, 0.5, 2)  # Before each further try.
_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "Digest", "LastModified", "Last-Modified", "mtime")


def is_url(text: str) -> bool:
    return "://" in text and _URL.match(text) is not None


def without_credentials(text: str) -> str:
    """Take users, passwords and signatures out of the URLs in a text, and leave the rest."""

    def unsigned(url: re.Match[str]) -> str:
        parts = re.split("[&#]", url["query"][1:])
        is_azure = any(part.startswith("sig=") for part in parts)
        kept = [
            p for p in parts if not (_SIGNING.match(p) or (is_azure and _AZURE_SIGNING.match(p)))
        ]
        place = url[0].removesuffix(url["query"])
        return url[0] if kept == parts else place + "?" * bool(kept) + "&".join(kept)

    return _QUERY.sub(unsigned, _USER.sub("", text)) if "://" in text else text


@dataclass(frozen=True)
class Url:
    """Its text, by `str`, is safe to show: it has no user, password or query."""

    address: str = field(repr=False)

    def __str__(self) -> str:
        place, query = _split(without_credentials(self.address.strip()))
        # What is left of a query may be all that tells two files apart, or a secret.
        return f"{place}?{_digest(query)}" if query else place

    @property
    def name(self) -> str:
        return _split(self.address)[0].rstrip("/").rpartition("/")[2]

    @property
    def parent(self) -> "Url":
        place, query = _split(self.address)
        return Url(place.rpartition("/")[0] + query)

    def __truediv__(self, path: str) -> "Url":
        place, query = _split(self.address)
        return Url(f"{place.rstrip('/')}/{path.lstrip('/')}{query}")

    def open(self, mode: Literal["rb"] = "rb", *, block: int | None = None) -> IO[bytes]:
        """`block` is how many bytes to fetch at a time, if only a part is wanted."""
        return buffered(_Remote(self, min(block or _BLOCK_BYTES, _BLOCK_BYTES)))

    def stamp(self) -> str:
        """A server that names no version gives a stamp that never repeats."""
        versions = [str(self.info[name]) for name in _VERSION_FIELDS if self.info.get(name)]
        version = " ".join(versions) or time.time_ns()
        return f"{self.info.get('size')} {version} {_digest(self.address)}"

    def find(self, pattern: bool) -> list["Url"]:
        """List the files below a folder, or those that match a pattern, sorted."""
        if "::" in self.address.partition("?")[0].replace("[::", ""):
            raise ValueError(
                f"{self}: a chained URL can name one file only; name the archive itself"
            )
        system, path = self._place
        found = self.attempt(lambda: system.glob(path) if pattern else system.find(path))
        scheme, host = re.findall(r"(.*?://)([^/]*)", self.address)[0]
        # Some systems name their files from the host's root, some with the host, and some whole.
        start = scheme + host if path.startswith("/") else scheme
        query = _split(self.address)[1]
        return sorted((Url((n if is_url(n) else start + n) + query) for n in found), key=str)

    @cached_property
    def info(self) -> dict[str, Any]:
        system, path = self._place
        return self.attempt(lambda: system.info(path))

    def read(self, start: int, count: int) -> tuple[int, bytes]:
        """Fetch a range, or the whole file if it is small or its server knows no ranges.

        Gives where the bytes start, too.
        """
        (system, path), size = self._place, self.info.get("size") or None
        stop = None if size is None or size <= count else min(start + count, size)

        def fetch() -> bytes:
            data = (
                system.cat_file(path)
                if stop is None
                else system.cat_file(path, start=start, end=stop)
            )
            if size is not None and len(data) not in (size, stop and stop - start):
                raise ConnectionError
            return data

        data = vars(self).get("_whole") or self.attempt(fetch)
        if stop is not None and len(data) == size:  # Or each part of it would cost the whole.
            vars(self)["_whole"] = data
        return 0 if stop is None or len(data) == size else start, data

    def attempt(self, action: Callable[[], T]) -> T:
        """Try again after a lost connection. Others' messages may quote the whole address."""
        waits = list(_WAITS_S)
        while True:
            try:
                return action()
            except Exception as error:  # Each protocol's library has errors of its own.
                cause = (isinstance(error, FileNotFoundError) and error.__cause__) or error
                status = getattr(cause, "status", None)
                is_refusal = isinstance(cause, FileNotFoundError | PermissionError)
                is_final = is_refusal or (isinstance(status, int) and 400 <= status < 500)
                name = f"status {status}" if isinstance(status, int) else type(cause).__name__
            if is_final or not waits:
                raise OSError(f"cannot read {self} ({name})")
            time.sleep(waits.pop(0))

    @cached_property
    def _place(self) -> tuple["AbstractFileSystem", str]:
        core = import_extra("fsspec.core", "remote", "a URL")
        try:
            # A listing that a notebook's earlier run had cached would hide what has changed.
            return core.url_to_fs(self.address.strip(), use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise ValueError(f"cannot read {self}: {without_credentials(str(error))}") from None

    def __getstate__(self) -> dict[str, object]:
        return {"address": self.address}


class _Remote(View):
    """Seeks in a URL, holding the one block that was last read."""

    def __init__(self, url: Url, block: int) -> None:
        self._url, self._count = url, block
        self._start, self._block = (0, b"") if url.info.get("size") else url.read(0, block)
        self._size = url.info.get("size") or len(self._block)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not self._start <= self._position < self._start + len(self._block):
            self._start, self._block = self._url.read(self._position, self._count)
        data = memoryview(self._block)[self._position - self._start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _split(address: str) -> tuple[str, str]:
    """Part a web address from its query or fragment. In S3's keys, a `?` is just a character."""
    found = _QUERY.search(address)
    return (address[: found.start("query")], found["query"]) if found else (address, "")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
