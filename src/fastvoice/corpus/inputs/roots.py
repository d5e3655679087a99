"""Where the paths of Kaldi, NeMo and Lhotse start: in the working folder, or beside the list."""

import os
from pathlib import Path

from fastvoice.corpus.remote import is_url
from fastvoice.tables.reader import TableReader


def usual_root(table: TableReader, home: str) -> str:
    """Take the one of the two folders that holds the first files, and refuse if both do."""
    if "path" not in table.columns or not table.length or is_url(home) or Path(home).samefile("."):
        return home
    for path in next(table.parts(["path"]))["path"].head(100):
        beside, here = os.path.join(home, path), path  # noqa: PTH118
        found = list(filter(os.path.isfile, (beside, here)))
        if len(found) == 2 and not os.path.samefile(*found):  # noqa: PTH121
            raise ValueError(
                f"{table.name}: {path} could be {beside} or ./{here}; name the folder that its "
                "paths start from with --root"
            )
        if len(found) == 1:
            return home if found == [beside] else "."
    return home
