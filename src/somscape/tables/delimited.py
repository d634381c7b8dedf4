"""Delimited text of any size, as grids of cells."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import polars as pl

from somscape.tables import limits
from somscape.tables.body import Body
from somscape.tables.cells import Cells
from somscape.tables.columns import Layout, Reading
from somscape.tables.grid import Grid
from somscape.tables.regions import choose_region
from somscape.tables.separators import find_separator
from somscape.tables.settings import Settings
from somscape.tables.textfile import HEAD_CHARS, TextFile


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
    if settings.table is None and len(regions) > 1:
        cells.notes.insert(0, f"Read the largest of {len(regions)} tables; --table chooses another.")
    return cells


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
            grid = self._by_csv(self._whole_rows(text.read(HEAD_CHARS), lines), lines)
            yield grid
            width = int(grid.fields[-40:].max(initial=1))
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
        own = list(io.StringIO(chunk.replace("\0", "").rstrip("\x1a"), newline=""))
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
