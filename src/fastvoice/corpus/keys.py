"""The name under which a recording's rows are stored. It holds if all moves with the table."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fastvoice.corpus.remote import is_url


def relative_to(path: str | Path, folder: str | Path) -> str:
    """Spell a path from a folder, so that it holds when the two move together."""
    if is_url(str(path)):
        return str(path)
    real, base = Path(path).resolve(), Path(folder).resolve()
    return Path(os.path.relpath(real, base) if real.drive == base.drive else real).as_posix()


class Keys:
    """A key is a file's place, and the cells that tell its excerpts and settings apart.

    `roles` has the role of each of the `columns` that do. No link is followed, so a key stays the
    same while its audio is offline.
    """

    def __init__(
        self, table_folder: Path, home: str, columns: Iterable[str], roles: Mapping[str, str]
    ) -> None:
        self._table_folder, self._home = os.path.abspath(table_folder), home  # noqa: PTH100
        self._roles = [(at, roles[name]) for at, name in enumerate(columns) if name in roles]
        self._place = lru_cache(maxsize=4096)(self._folder_place)

    def of(self, path: str, cells: Sequence[str]) -> str:
        folder, slash, name = path.rpartition("/")
        key = self._place(folder + slash) + name
        for at, role in self._roles:
            cell = cells[at]
            with suppress(ValueError):  # 0.50 is 0.5, unless it is a talker's name.
                cell = cell if role == "talker" else repr(float(cell))
            if cell and (role, cell) != ("start", "0.0"):
                key += f"\0{role}={cell}"
        return key

    def file(self, key: str) -> str | None:
        """Give the absolute path of a whole local file's key."""
        is_file = "\0" not in key and not is_url(key)
        return Path(os.path.normpath(f"{self._table_folder}/{key}")).as_posix() if is_file else None

    def _folder_place(self, folder: str) -> str:
        place = folder if is_url(folder) else posixpath.join(self._home, folder)
        if not is_url(place):
            with suppress(ValueError):  # On another drive.
                place = os.path.relpath(place or ".", self._table_folder).replace(os.sep, "/") + "/"
        return place
