"""Weka's ARFF files."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.grid import Grid
from somscape.tables.formats.raw_table import RawTable, unique_names
from somscape.tables.formats.textfile import TextFile
from somscape.wording import count

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|[,\t]) *+((?:{_QUOTED}|[^,\t])*+)")
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "date": "date"}


def is_arff(head: str) -> bool:
    """Whether the first line that is no comment declares a relation. The comments may fill the `head`."""
    lines = (line.strip() for line in head.splitlines())
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def arff_cells(file: TextFile) -> RawTable:
    """The cells of a dense or sparse ARFF file, with the kinds that it declares."""
    attributes = _attributes(file)
    limits.check_width(len(attributes), file.title)
    names = unique_names(name for name, _ in attributes)
    types = [declared for _, declared in attributes]
    kinds = ["category" if t.startswith("{") else _KINDS.get(re.split(r"\W", t)[0].lower()) for t in types]
    # A sparse row leaves out zeros, and each category's first level.
    zeros = [_fields(t.strip("{} "))[0] if t.startswith("{") else "0" for t in types]

    def batches() -> Iterator[pl.DataFrame]:
        rows = (_row(line, number, zeros, file.title) for number, line in _section(file, data=True))
        while some_rows := list(islice(rows, limits.batch_rows(4 * len(names)))):
            yield Grid.of_rows(some_rows, file.title).frame.rename(lambda place: names[int(place)])

    declared_kinds = {name: kind for name, kind in zip(names, kinds, strict=True) if kind}
    return RawTable(file.title, names, batches, Layout("arff", file.encoding), kinds=declared_kinds)


def _section(file: TextFile, data: bool) -> Iterator[tuple[int, str]]:
    """The numbered lines before or after "@data", without comments."""
    in_data = False
    with file.open() as text:
        for number, line in enumerate(map(str.strip, file.lines(text)), 1):
            if not in_data and line.lower().startswith("@data"):
                if not data:
                    return
                in_data = True
            elif in_data == data and line and not line.startswith("%"):
                yield number, line


def _attributes(file: TextFile) -> list[tuple[str, str]]:
    matches = (_ATTRIBUTE.match(line) for _, line in _section(file, data=False))
    return [(_unquoted(match[1]), match[2]) for match in matches if match]


def _row(line: str, number: int, zeros: list[str], title: str) -> list[str]:
    if line.startswith("{"):
        row = list(zeros)
        for entry in filter(None, _FIELD.findall(line.strip("{} "))):
            place, _, cell = entry.partition(" ")
            if not place.isdecimal() or int(place) >= len(row):
                raise ValueError(f"Line {number:,} of {title} names an attribute that is not declared.")
            row[int(place)] = _unquoted(cell)
        return row
    row = _fields(line)
    if len(row) < len(zeros) or any(row[len(zeros) :]):
        raise ValueError(
            f"Line {number:,} of {title} has {count(len(row), 'value')} for {count(len(zeros), 'attribute')}."
        )
    return row[: len(zeros)]


def _fields(line: str) -> list[str]:
    return [_unquoted(field) for field in _FIELD.findall(re.sub(r",\t+", ",", line))]


def _unquoted(field: str) -> str:
    field = field.strip()
    if len(field) < 2 or field[0] != field[-1] or field[0] not in "'\"":
        return field
    return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), field[1:-1])
