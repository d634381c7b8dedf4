"""JSON Lines, and JSON lists of objects."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.formats.textfile import TextFile

_NO_RECORD = re.compile(r"^(?:#|//|```).*", re.MULTILINE)


def is_json(head: str) -> bool:
    """Whether text begins as JSON Lines, or as a JSON list of objects."""
    start = "".join(_NO_RECORD.sub("", head)[:1000].split())
    return start.startswith(('{"', '[{"')) and '":' in start


def json_cells(file: TextFile) -> RawTable:
    """The cells of JSON Lines or of a list of objects. A nested field becomes a column such as "address.city"."""
    names: dict[str, Any] = {}
    for record in _records(file):
        names |= record
        limits.check_width(len(names), file.title)

    def batches() -> Iterator[pl.DataFrame]:
        records = _records(file)
        while some := list(islice(records, limits.batch_rows(4 * len(names)))):
            yield pl.DataFrame(
                [pl.Series(name, [record.get(name) for record in some], pl.String) for name in names]
            )

    return RawTable(file.title, list(names), batches, Layout("json", file.encoding))


def _records(file: TextFile) -> Iterator[dict[str, str | None]]:
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    whole = file.head().lstrip().startswith("[")
    with file.open() as text:
        for number, line in enumerate([text.read()] if whole else file.lines(text), 1):
            if line.strip() and not _NO_RECORD.match(line):
                with unless_damaged(
                    file.title if whole else f"Line {number:,} of {file.title}", "JSON records"
                ):
                    records = [_flattened(record) for record in (decode(line) if whole else [decode(line)])]
                yield from records


def _flattened(record: object, prefix: str = "") -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise ValueError("it holds something other than an object")
    cells: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _flattened(value, f"{prefix}{key}.")
        else:
            cells[prefix + key] = (
                value if value is None or type(value) is str else json.dumps(value, ensure_ascii=False)
            )
    return cells
