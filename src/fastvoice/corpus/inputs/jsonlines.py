"""Manifests in JSON lines, as NeMo and Lhotse write them."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from fastvoice.corpus.inputs import lhotse
from fastvoice.corpus.inputs.lhotse import Fields
from fastvoice.corpus.inputs.manifests import FAULT, folder_of, list_table, table_of
from fastvoice.corpus.inputs.roots import usual_root
from fastvoice.corpus.listing import Listing
from fastvoice.corpus.remote import Url
from fastvoice.tables.grid import Row
from fastvoice.tables.reader import TableReader

_MAX_LINE = 1 << 26
# Numbers stay as they are written.
parse = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


class _NewField(Exception):
    pass


def list_jsonlines(file: Path | Url, root: str | None) -> Listing:
    recordings = lhotse.recordings_beside(file, _objects)

    def records() -> Iterator[tuple[int, Fields]]:
        for line, fields, text in _objects(file):
            try:
                yield (
                    line,
                    lhotse.flatten(fields, recordings)
                    if lhotse.wrote(fields)
                    else _plain(fields, text),
                )
            except (KeyError, TypeError, AttributeError, ValueError, IndexError) as error:
                raise ValueError(
                    f"{file}, line {line}: not as Lhotse or NeMo write it ({error!r})"
                ) from None

    def table_with_fields_of(lines: int | None) -> TableReader:
        names = dict.fromkeys(name for _, fields in islice(records(), lines) for name in fields)
        if not names:
            raise ValueError(f"{file} lists no recordings")

        def rows() -> Iterator[Row]:
            for line, fields in records():
                if not fields.keys() <= names.keys():
                    raise _NewField
                yield line, [_text(fields.get(name)) for name in names]

        return table_of(file, list(names), rows, texts=["text"])

    try:  # The first lines nearly always have every field, which saves a pass.
        table = table_with_fields_of(1000)
    except _NewField:
        table = table_with_fields_of(None)
    home = folder_of(file)
    return list_table(table, home, root or usual_root(table, home))


def _plain(fields: Fields, text: str) -> Fields:
    if any(isinstance(value, list | dict) for value in fields.values()):  # Their numbers stay so.
        fields |= {n: v for n, v in json.loads(text).items() if isinstance(v, list | dict)}
    if (selector := fields.get("channel_selector")) is not None:  # NeMo's counts from 0.
        is_one = isinstance(selector, str) and selector.isdecimal()
        fields |= (
            {"channel": str(int(selector) + 1)}
            if is_one
            else {FAULT: "channels are never mixed: select one"}
        )
    return fields


def cells_of(fields: Mapping[str, object]) -> dict[str, str]:
    return {name: _text(value) for name, value in fields.items()}


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\0", "")
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _objects(file: Path | Url) -> Iterator[tuple[int, Fields, str]]:
    with file.open("rb") as packed:
        stream = gzip.GzipFile(fileobj=packed) if file.name.lower().endswith(".gz") else packed
        text, line = io.TextIOWrapper(stream, "utf-8-sig"), 0
        try:
            while content := text.readline(_MAX_LINE):
                line += 1
                if content.isspace():
                    continue
                if not isinstance(fields := parse(content), dict):
                    raise ValueError("it is no object")
                yield line, fields, content
        except (ValueError, RecursionError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(
                f"{file}, line {line}: each line must be one JSON object, in UTF-8 ({error})"
            ) from None
