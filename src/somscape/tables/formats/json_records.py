"""JSON Lines, and tables in JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import polars as pl

from somscape.decoding import well_formed
from somscape.tables import limits
from somscape.tables.columns import Layout, TableSchema
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.raw_table import RawTable, unique_names
from somscape.tables.formats.textfile import TextFile

_NO_RECORD = re.compile(r"^(?:#|//|```).*", re.MULTILINE)
_decode = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=str
).decode  # Numbers stay as typed.


def is_json(head: str) -> bool:
    """Whether text begins as a JSON object, or a list of them."""
    start = "".join(_NO_RECORD.sub("", head)[:1000].split())
    return start.startswith(('{"', '[{"')) and '":' in start


def json_cells(file: TextFile, like: TableSchema | None) -> RawTable:
    """The cells of JSON Lines or of a JSON table. A nested field becomes a column such as "address.city"."""
    known = like.names if like else []
    names: dict[str, Any] = {}
    for record in _records(file, known):
        names |= record
        limits.check_width(len(names), file.title)
    titles = unique_names(map(well_formed, names))

    def batches() -> Iterator[pl.DataFrame]:
        records = _records(file, known)
        while some := list(islice(records, limits.batch_rows(4 * len(names)))):
            columns = ([record.get(name) for record in some] for name in names)
            yield pl.DataFrame(
                [pl.Series(*column, pl.String) for column in zip(titles, columns, strict=True)]
            )

    return RawTable(file.title, titles, batches, Layout("json", file.encoding))


def _records(file: TextFile, known: list[str]) -> Iterator[dict[str, str | None]]:
    with file.open() as text:
        if not _has_lines(file.head()):
            with unless_damaged(file.title, "JSON records"):
                yield from map(_flattened, _rows(_decode(_NO_RECORD.sub("", text.read())), known))
            return
        for number, line in enumerate(file.lines(text), 1):
            if line.strip() and not _NO_RECORD.match(line):
                with unless_damaged(f"Line {number:,} of {file.title}", "JSON records"):
                    record = _flattened(_decode(line))
                yield record


def _has_lines(head: str) -> bool:
    """Whether text is JSON Lines, and not one value."""
    lines = re.findall(r"\S[^\r\n]*", _NO_RECORD.sub("", head))
    return len(lines) > 1 and lines[0].startswith("{") and lines[0].rstrip().endswith("}")


def _rows(document: Any, known: list[str]) -> Iterable[Any]:
    """The records of one value: a list, a list that an API has wrapped, columns as pandas writes them, or a row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and not set(known) & document.keys():
        return list(lists[0])
    if document.keys() - {"index"} == {"columns", "data"}:
        return (dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"])
    if all(isinstance(value, list) for value in values):
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if "".join(document).isdecimal():
            return values
        if "".join(values[0]).isdecimal():
            return ({name: column[key] for name, column in document.items()} for key in values[0])
    return [document]


def _flattened(record: object, prefix: str = "") -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise ValueError("it holds something other than an object")
    cells: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            cells[prefix + key] = well_formed(
                value.replace("\0", "") if type(value) is str else json.dumps(value, ensure_ascii=False)
            )
        else:
            cells[prefix + key] = None
    return cells
