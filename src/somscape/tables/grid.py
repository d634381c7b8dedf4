"""Finding the table in a grid of typed cells: a sheet, or the rows of a text file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.tables import headers, limits

_TOP_ROWS = 120
_TOP_COLUMNS = 100
_MAX_BLOCKS = 60


@dataclass
class Grid:
    """Rows of text cells, with the number of fields that each had (0 for a blank line), from row `offset`."""

    frame: pl.DataFrame
    fields: Array
    offset: int = 0

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], title: str, offset: int = 0) -> "Grid":
        """A grid of rows of any lengths."""
        fields = np.fromiter(map(len, rows), np.int64, len(rows))
        limits.check_width(fields.max(initial=0), title)
        limits.check_area(len(rows), fields.max(initial=0), title)
        columns = list(zip_longest(*rows)) or [(None,) * len(rows)]
        frame = pl.DataFrame([pl.Series(str(place), cells, pl.String) for place, cells in enumerate(columns)])
        return cls(frame.select(pl.all().replace("", None)), fields, offset)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, rows: slice) -> "Grid":
        return Grid(self.frame[rows], self.fields[rows], self.offset + rows.indices(len(self))[0])

    def __add__(self, other: "Grid") -> "Grid":
        frame = pl.concat([self.frame, other.frame], how="diagonal")
        return Grid(frame, np.r_[self.fields, other.fields], self.offset)

    @cached_property
    def filled(self) -> Array:
        """Whether each cell holds more than spaces."""
        return self.frame.select(pl.all().str.contains(r"\S").fill_null(False)).to_numpy()

    def texts(self, rows: slice | Array, columns: Sequence[int] | Array) -> list[list[str]]:
        """Some cells, stripped, with "" for an empty one."""
        cells = self.frame[:, list(map(int, columns))][rows].rows()
        return [[(cell or "").strip() for cell in row] for row in cells]


class Region(NamedTuple):
    """One table of a grid: its header row, if any, its rows of data, and the number of columns it fills."""

    header: int | None
    start: int
    stop: int
    width: int

    @property
    def size(self) -> int:
        """The number of cells of data."""
        return (self.stop - self.start) * self.width

    def __str__(self) -> str:
        return f"rows {(self.start if self.header is None else self.header) + 1}-{self.stop}"


def find_regions(grid: Grid, known: frozenset[str] = frozenset()) -> list[Region]:
    """The tables of a grid, from the top. After empty rows a table goes on, unless a new one plainly begins."""
    regions: list[Region] = []
    for start, stop in _blocks(grid.filled.any(axis=1)):
        region, sure = _region(grid, start, stop, known)
        if regions and _continues(grid, regions[-1], region, sure):
            last = regions.pop()
            # The first rows may have been too few to show whether they have a header.
            again = _region(grid, _top_of(last), stop, known)[0]
            region = again if last.stop - last.start < _TOP_ROWS else last._replace(stop=stop)
        regions.append(region)
    return [region for region in regions if region.size] or regions[-1:]


def _top_of(region: Region) -> int:
    return region.start if region.header is None else region.header


def _blocks(used: Array) -> list[list[int]]:
    """The runs of rows that are not empty. Past `_MAX_BLOCKS`, empty rows are only spacing."""
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False))
    if len(edges) > 2 * _MAX_BLOCKS:
        edges = np.r_[edges[: 2 * _MAX_BLOCKS - 1], edges[-1]]
    blocks: list[list[int]] = edges.reshape(-1, 2).tolist()
    return blocks


def _region(grid: Grid, start: int, stop: int, known: frozenset[str]) -> tuple[Region, bool]:
    filled = grid.filled[start:stop]
    places = start + np.flatnonzero(filled.any(axis=1))
    # The top, and rows from all the rest, which outvote a long preamble.
    places = np.r_[places[:_TOP_ROWS], places[_TOP_ROWS :: 1 + len(places) // _TOP_ROWS]]
    columns = np.flatnonzero(filled.any(axis=0))[:_TOP_COLUMNS]
    top = headers.find_top(grid.texts(places, columns), known)
    header = None if top.header is None else int(places[top.header])
    first = int(places[top.first - 1]) + 1 if header is not None else int(places[top.first])
    width = int(
        np.ceil(
            np.quantile(
                grid.filled[places[top.header or top.first - (header is not None) :]].sum(axis=1), 0.75
            )
        )
    )
    return Region(header, first, stop, width), top.sure


def _continues(grid: Grid, last: Region, block: Region, has_own_header: bool) -> bool:
    if last.header is not None and block.header is not None:
        ours, theirs = grid.texts(np.array([last.header, block.header]), range(grid.frame.width))
        if ours == theirs:
            return True
    if has_own_header and block.stop > block.start:
        return False
    if last.stop - _top_of(last) < block.stop - _top_of(block) or block.stop - _top_of(block) > 2:
        fields = [np.median(grid.fields[_top_of(region) : region.stop]) for region in (last, block)]
        if (
            block.width > 1
            and min(fields) > 0
            and max(fields) > 1.3 * min(fields)
            and block.stop > block.start
        ):
            return False
    return block.width < 2 * last.width or last.stop - last.start > 3
