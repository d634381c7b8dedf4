"""Delimited text of any size, as grids of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np
import polars as pl

from somscape.tables import limits
from somscape.tables.body import Body, choose_region
from somscape.tables.cells import Cells
from somscape.tables.columns import Layout, Reading
from somscape.tables.grid import Grid
from somscape.tables.settings import Settings
from somscape.tables.wording import quote

_SEPARATORS = ",;\t| "
_HEAD_CHARS = 2**15
_HEAD_LINES = 40
_SAMPLE_CHARS = 4_000
_ENCODING_BYTES = 2**20


@dataclass
class TextFile:
    """A text file and its encoding."""

    path: Path
    title: str
    encoding: str

    @classmethod
    def of(cls, path: Path, title: str, encoding: str | None) -> "TextFile":
        """The file in the encoding given, or else in the one that charset-normalizer finds."""
        if encoding is None:
            match = charset_normalizer.from_bytes(_telling_bytes(path)).best()
            if match is None:
                raise ValueError(
                    f"{title} is not a table that somscape reads. If it is text, name its --encoding."
                )
            encoding = match.encoding
        try:
            name = codecs.lookup(encoding).name
            "".encode(name)
        except LookupError:
            raise ValueError(
                f"There is no encoding {quote(encoding)}. Try utf-8, cp1252 or cp1250."
            ) from None
        return cls(path, title, "utf-8" if name in ("ascii", "utf-8-sig") else name)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text, with line ends as they are and no byte-order mark."""
        try:
            with self.path.open(
                encoding="utf-8-sig" if self.encoding == "utf-8" else self.encoding, newline=""
            ) as text:
                yield text
        except UnicodeError as error:
            raise ValueError(f"{self.title} is not all {self.encoding} text. Name its --encoding.") from error

    def lines(self, text: TextIO) -> Iterator[str]:
        """The lines that are left in `text`."""
        while line := text.readline(limits.MAX_LINE_CHARS):
            if len(line) == limits.MAX_LINE_CHARS:
                raise ValueError(
                    f"{self.title} has a line past the limit of {limits.MAX_LINE_CHARS:,} characters."
                )
            yield line

    def head(self) -> str:
        """The first lines."""
        with self.open() as text:
            head = text.read(_HEAD_CHARS) + "".join(islice(self.lines(text), 2))
        if "\0" in head.rstrip("\0"):
            raise ValueError(
                f"{self.title} is not a table that somscape reads. If it is text, name its --encoding."
            )
        return head


def _telling_bytes(path: Path) -> bytes:
    """A sample from which to tell the encoding: the first stretch that is not plain ASCII, cut at spaces."""
    with path.open("rb") as file:
        first = block = file.read(_ENCODING_BYTES)
        if b"\0" in first:
            return first
        while block and block.isascii():
            block = file.read(_ENCODING_BYTES)
        block += file.readline(_ENCODING_BYTES)
    return b"\n".join(islice((line for line in block.splitlines() if not line.isascii()), 2_000)) or first


def delimited_cells(file: TextFile, settings: Settings, like: Reading | None) -> Cells:
    """The cells of the main table in a text file."""
    separator = settings.separator or find_separator(file.head())
    grids = _Splitter(file, separator).grids()
    grid = next(grids)
    grid = grid + more if (more := next(grids, None)) else grid
    goes_on = next(grids, None) is not None
    region, regions = choose_region(grid, file.title, settings, like)
    if goes_on and settings.table is None:
        region = regions[-1]

    def rest() -> Iterator[Grid]:
        return islice(_Splitter(file, separator).grids(), 2, None)

    body = Body(file.title, grid, region, rest if goes_on and region is regions[-1] else None)
    cells = body.cells(Layout("text", file.encoding, separator))
    if settings.table is None and len(tables := [r for r in regions if r.width > 1]) > 1:
        cells.notes.insert(
            0, f"Read the largest of {len(tables)} tables; --table chooses another, from 1 to {len(regions)}."
        )
    return cells


def find_separator(head: str) -> str:
    """The separator, from the last of a file's first lines, which lie below any titles."""
    import clevercsv

    if declared := re.match(r'"?sep=(.)"?[\r\n]', head):
        return declared[1]
    lines = [line for line in io.StringIO(head, newline="") if line.strip()]
    if all(re.fullmatch(r"[-+]?[0-9]+(,[0-9]+)?\s*", line) for line in lines[1:]) and "," not in "".join(
        lines[:1]
    ):
        return ";"  # One column, with decimal commas.
    sample = "".join(_even_quotes(lines[-_HEAD_LINES:]))
    sample = re.sub(" +", " ", sample)
    present = [
        mark
        for mark in _SEPARATORS[:-1]
        if 2 * sum(mark in line for line in lines[-_HEAD_LINES:]) > len(lines[-_HEAD_LINES:])
    ]
    if len(present) == 1:
        return present[0]
    if not present:
        return _spaces_or_none(lines)
    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else present[0]


def _even_quotes(lines: list[str]) -> list[str]:
    whole = [line for line in lines if line.count('"') % 2 == 0] or lines
    return whole[: max(3, _SAMPLE_CHARS // max(map(len, whole), default=1))]


def _spaces_or_none(lines: list[str]) -> str:
    """A space if it cuts the lines into equal numbers of fields, and else whatever the first line has."""
    last = lines[-_HEAD_LINES:]
    counts = [len(re.findall(r'"[^"]*"|\S+', line)) for line in last]
    usual = max(counts, key=counts.count, default=1)
    if (
        usual > 1
        and counts.count(usual) >= 0.8 * len(counts) - (len(counts) > 3)
        and not any(m in lines[0] for m in ",;\t|")
    ):
        return " "
    return max(_SEPARATORS[:-1], key="".join(lines[:1]).count)


class _Splitter:
    """Cuts a file into grids. Regular stretches go to polars, and the head and odd ones to the csv module."""

    def __init__(self, file: TextFile, separator: str) -> None:
        self._file, self._separator = file, separator
        self._row = 0
        mark = f"\\x{{{ord(separator):x}}}"
        field = rf'(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)'
        self._regular = rf"\A(?:{field}(?:{mark}|\r?\n))*{field}\z"
        loose = rf'(?: *"(?:[^"]|"")*" *| *(?:[^" \r\n{mark}][^\r\n{mark}]*)?)'
        self._closed = rf"\A{loose}(?:{mark}{loose})*[\r\n]*\z"
        self._odd = r"\n\s*\n|\A\s*\n|\r[^\n]|\r\z|\x00|\x1a" + (
            r"|(?m)^ | \r?$|  " if separator == " " else ""
        )

    def grids(self) -> Iterator[Grid]:
        with self._file.open() as text:
            lines = self._file.lines(text)
            grid = self._by_csv(self._whole_rows(text.read(_HEAD_CHARS).removeprefix("\ufeff"), lines), lines)
            yield grid
            width = int(grid.fields[-_HEAD_LINES:].max(initial=1))
            while chunk := self._whole_rows(text.read(limits.BATCH_CHARS), lines):
                yield self._by_polars(chunk, width) or self._by_csv(chunk, lines)

    def _whole_rows(self, chunk: str, lines: Iterator[str]) -> str:
        """The chunk up to the end of a line, and if that is near, up to the end of a quoted cell."""
        parts = [chunk, next(lines, "")]
        quotes = sum(part.count('"') for part in parts if '"' in part)
        while quotes % 2 and len(parts) < 100:
            parts.append(next(lines, ""))
            quotes += parts[-1].count('"')
        return "".join(parts)

    def _by_polars(self, chunk: str, width: int) -> Grid | None:
        text = pl.Series([chunk])
        if not self._separator.isascii() or text.str.contains(self._odd)[0]:
            return None
        if '"' in chunk and not text.str.contains(self._regular)[0]:
            return None
        with suppress(pl.exceptions.PolarsError):  # A line longer than `width`.
            frame = pl.read_csv(
                chunk.encode(),
                has_header=False,
                separator=self._separator,
                schema=dict.fromkeys(map(str, range(width)), pl.String),
                missing_columns="insert",
            )
            self._row += frame.height
            frame = frame.select(pl.all().replace("", None)) if '""' in chunk else frame
            return Grid(frame, np.full(frame.height, width), self._row - frame.height)
        return None

    def _by_csv(self, chunk: str, later: Iterator[str]) -> Grid:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARS))
        own = list(io.StringIO(chunk.rstrip("\0\x1a"), newline=""))
        taken: list[str] = []
        # A space after the separator is kept as typed, unless it would hide the start of a quoted cell.
        padded = self._separator == " " or f'{self._separator} "' in chunk
        reader = csv.reader(
            self._feed(chain(own, later), taken), delimiter=self._separator, skipinitialspace=padded
        )
        rows: list[list[str]] = []
        while reader.line_num < len(own):
            taken.clear()
            row = None
            with suppress(csv.Error):
                row = next(reader)
            # A stray quote would swallow the rows up to the next one.
            if row is None or (
                len(taken) > 1 and not pl.Series(["".join(taken)]).str.contains(self._closed)[0]
            ):
                raise ValueError(
                    f"Row {self._row + len(rows) + 1:,} of {self._file.title} has a quote that is not closed."
                )
            rows.append(row if len(row) > 1 or "".join(row).strip() else [])
        self._row += len(rows)
        return Grid.of_rows(rows, self._file.title, self._row - len(rows))

    def _feed(self, lines: Iterator[str], taken: list[str]) -> Iterator[str]:
        for line in chain(lines, ["\n"]):
            taken.append(line)
            yield line.strip(" \r\n") + "\n" if self._separator == " " else line
