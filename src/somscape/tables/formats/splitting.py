"""Cutting delimited text into grids. Regular stretches go to polars, and odd ones to the csv module."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat

import numpy as np
import polars as pl

from somscape.tables import limits
from somscape.tables.formats.grid import Grid
from somscape.tables.formats.textfile import HEAD_CHARS, TextFile

_LINES_IN_A_CELL = 200


class Splitter:
    """The rows of one text file. Its head always goes to the csv module, which counts each line's fields."""

    def __init__(self, file: TextFile, separator: str) -> None:
        self._file = file
        self._separator = separator
        self._row = 0
        self.finished = False
        mark = f"\\x{{{ord(separator):x}}}"
        strict = rf'(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)'
        loose = rf'(?: *"(?:[^"]|"")*" *| *(?:[^" \r\n{mark}][^\r\n{mark}]*)?)'
        self._well_quoted = rf"\A(?:{strict}(?:{mark}|\r?\n))*{strict}\z"
        self._one_row = rf"\A{loose}(?:{mark}{loose})*[\r\n]*\z"

    def grids(self) -> Iterator[Grid]:
        """The file's head, a first stretch, and then the rest in batches."""
        sizes = chain([HEAD_CHARS, limits.BATCH_BYTES // 4], repeat(limits.BATCH_BYTES))
        width = 0
        rest = b""
        for block, is_last in self._file.blocks(sizes):
            chunk = rest + block
            end = len(chunk) if is_last else _end_of_rows(chunk)
            chunk, rest = chunk[:end], chunk[end:]
            if (grid := self._by_polars(chunk, width) if width and chunk else None) is None:
                grid, unfinished = self._by_csv(chunk, is_last)
                rest = unfinished + rest
            if len(rest) > limits.MAX_LINE_CHARS:
                raise self._open_quote(len(grid)) if b"\n" in rest else self._file.line_too_long()
            width = width or int(grid.fields[-40:].max(initial=0))
            self._row += len(grid)
            self.finished = is_last
            yield grid

    def _by_polars(self, chunk: bytes, width: int) -> Grid | None:
        if not self._is_regular(chunk):
            return None
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            frame = pl.read_csv(
                chunk, has_header=False, separator=self._separator, schema=schema, missing_columns="insert"
            )
        except pl.exceptions.PolarsError:  # A line with more fields, or bytes that are not UTF-8.
            return None
        if b'"' in chunk:
            frame = frame.select(pl.all().replace("", None))
        # To polars a blank line is a row of empty cells.
        if all(column.has_nulls() for column in frame.get_columns()[1:]) and _matches(
            chunk, r"(?:\A|\n) *\r?\n"
        ):
            return None
        return Grid(frame, np.full(frame.height, width), self._row)

    def _is_regular(self, chunk: bytes) -> bool:
        if not self._separator.isascii() or b"\0" in chunk or chunk.endswith((b"\x1a", b"\r")):
            return False
        if b"\r" in chunk and _matches(chunk, r"\r[^\n]"):
            return False
        if self._separator == " " and _matches(chunk, r"(?m)^ | \r?$|  "):
            return False
        return b'"' not in chunk or _matches(chunk, self._well_quoted)

    def _by_csv(self, chunk: bytes, is_last: bool) -> tuple[Grid, bytes]:
        """The whole rows of a chunk, and the start of a row whose quoted cell runs on past it."""
        csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.MAX_LINE_CHARS))
        text = self._file.text(chunk).replace("\0", "").rstrip("\x1a")
        lines = list(io.StringIO(text, newline=""))
        # A space after the separator is kept as typed, unless it would hide the start of a quoted cell.
        padded = self._separator == " " or f'{self._separator} "' in text
        reader = csv.reader(self._feed(lines), delimiter=self._separator, skipinitialspace=padded)
        rows: list[list[str]] = []
        while (start := reader.line_num) < len(lines):
            row = next(reader)
            if reader.line_num > len(lines) and not is_last:
                break
            # A stray quote would swallow the rows up to the next one.
            if reader.line_num > start + 1 and not _matches(
                "".join(lines[start : reader.line_num]), self._one_row
            ):
                raise self._open_quote(len(rows))
            rows.append(row if len(row) > 1 or "".join(row).strip() else [])
        return Grid.of_rows(rows, self._file.title, self._row), "".join(lines[start:]).encode()

    def _feed(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines, and one more, which the reader takes only if a quote is still open."""
        if self._separator == " ":
            lines = (line.strip(" \r\n") + "\n" for line in lines)
        return chain(lines, ["\n"])

    def _open_quote(self, row: int) -> ValueError:
        return ValueError(
            f"Row {self._row + row + 1:,} of {self._file.title} has a quote that is not closed."
        )


def _end_of_rows(chunk: bytes) -> int:
    """Where the last whole line ends; a few lines earlier, if that is inside quotes."""
    last = end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
    quotes = chunk.count(b'"', 0, end) if b'"' in chunk else 0
    for _ in range(_LINES_IN_A_CELL):
        if quotes % 2 == 0 and end:
            return end
        earlier = chunk.rfind(b"\n", 0, max(end - 1, 0)) + 1
        quotes = quotes - chunk.count(b'"', earlier, end)
        end = earlier
    return last


def _matches(text: bytes | str, pattern: str) -> bool:
    """Search with polars, whose regular expressions take linear time and are ten times as fast as `re`."""
    with suppress(pl.exceptions.ComputeError):  # The bytes are not UTF-8.
        return bool(pl.Series([text]).cast(pl.String).str.contains(pattern)[0])
    return False
