"""Finding the tables in a grid, and choosing one."""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.config.settings import Settings
from somscape.tables.columns import TableSchema
from somscape.tables.formats import headers
from somscape.tables.formats.grid import Grid
from somscape.wording import count

_TOP_ROWS = 100
_TOP_COLUMNS = 100
_MAX_BLOCKS = 40


class Region(NamedTuple):
    """One table of a grid: its header row, if any, its rows of data, and the number of columns it fills."""

    header: int | None
    start: int
    stop: int
    width: int

    @property
    def top(self) -> int:
        """The header row, or else the first row of data."""
        return self.start if self.header is None else self.header

    @property
    def n_rows(self) -> int:
        """The number of rows of data."""
        return self.stop - self.start

    @property
    def size(self) -> int:
        """The number of cells of data."""
        return self.n_rows * self.width

    def __str__(self) -> str:
        return f"rows {self.top + 1}-{self.stop}"


def choose_region(
    grid: Grid, title: str, settings: Settings, like: TableSchema | None
) -> tuple[Region, list[Region]]:
    """The table that the settings name, or else the largest; and all the tables found."""
    if not grid.filled.any():
        raise ValueError(f"{title} is empty.")
    if settings.header is not None:
        regions = [_named_region(grid, settings.header, title)]
    else:
        known = like.names if like and like.layout.header is not False else ()
        regions = find_regions(grid, frozenset(name.casefold() for name in known))
        regions = [_as_data(grid, region, like) for region in regions] if like and not known else regions
    if settings.table is None:
        return max(regions, key=lambda region: region.size), regions
    if settings.table > len(regions):
        raise ValueError(
            f"{title} has {count(len(regions), 'table')}, so there is no table {settings.table}."
        )
    return regions[settings.table - 1], regions


def find_regions(grid: Grid, known: frozenset[str]) -> list[Region]:
    """The tables of a grid, from the top. After empty rows a table goes on, unless a new one plainly begins."""
    regions: list[Region] = []
    blocks = _blocks(grid.used)
    for (start, stop), following in zip(blocks, [*blocks[1:], blocks[-1]], strict=True):
        region, sure = _region(grid, start, stop, known)
        if not region.n_rows and region.width > 1:  # Perhaps a header with an empty row under it.
            ahead, sure = _region(grid, start, following[1], known)
            sure = sure and ahead.header == region.header
        if regions and _continues(grid, regions[-1], region, sure):
            last = regions.pop()
            # The first rows may have been too few to show whether they have a header.
            region = _region(grid, last.top, stop, known)[0] if last.n_rows < 20 else last._replace(stop=stop)
        elif regions:
            regions[-1] = _without_next_title(grid, regions[-1])
        regions.append(region)
    tables = [region for region in regions if region.size and region.width > 1]
    largest = max(regions, key=lambda region: (region.size, region.width))
    return tables if largest in tables else [largest]


def _as_data(grid: Grid, region: Region, like: TableSchema) -> Region:
    """The region without a header, if that row holds levels of an earlier table that had none."""
    levels = {level for column in like.columns for level in column.levels}
    is_data = region.header is not None and not levels.isdisjoint(grid.frame.row(region.header))
    return region._replace(header=None, start=region.top) if is_data else region


def _named_region(grid: Grid, header: int, title: str) -> Region:
    if header > len(grid) or (header and not grid.filled[header - 1].any()):
        raise ValueError(f"Row {header} of {title} is empty, so it cannot be the header.")
    start = header or int(grid.used.argmax())
    return Region(header - 1 if header else None, start, len(grid), int(grid.filled.any(axis=0).sum()))


def _blocks(used: Array) -> list[list[int]]:
    """The runs of rows that are not empty. Past `_MAX_BLOCKS`, empty rows are only spacing."""
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False))
    if len(edges) > 2 * _MAX_BLOCKS:
        edges = np.r_[edges[: 2 * _MAX_BLOCKS - 1], edges[-1]]
    blocks: list[list[int]] = edges.reshape(-1, 2).tolist()
    return blocks


def _region(grid: Grid, start: int, stop: int, known: frozenset[str]) -> tuple[Region, bool]:
    """The table in some rows, and whether it surely has a header of its own."""
    filled = grid.filled[start:stop]
    places = start + np.flatnonzero(filled.any(axis=1))
    # The top, and rows from all the rest, which outvote a long preamble.
    places = np.r_[places[:_TOP_ROWS], places[_TOP_ROWS :: 1 + len(places) // _TOP_ROWS]]
    top = headers.find_top(grid.texts(places, np.flatnonzero(filled.any(axis=0))[:_TOP_COLUMNS]), known)
    fills = grid.filled[places[top.first if top.header is None else top.header :]].sum(axis=1)
    width = int(np.sort(fills)[len(fills) * 3 // 4])
    if top.header is None:
        return Region(None, int(places[top.first]), stop, width), False
    return Region(int(places[top.header]), int(places[top.first - 1]) + 1, stop, width), top.sure


def _continues(grid: Grid, last: Region, block: Region, has_own_header: bool) -> bool:
    if last.header is not None and block.header is not None:
        ours, theirs = grid.texts(np.array([last.header, block.header]), range(grid.frame.width))
        if ours == theirs:  # The next page of one table, unless it has a title of its own.
            return _title(grid, block) in (None, _title(grid, last))
    if last.n_rows <= 3 and block.width >= 2 * last.width and not grid.filled[last.top].sum() >= block.width:
        return False  # What came before was a title.
    if block.width == 1 or not (block.n_rows or has_own_header):
        return True
    fewer, more = sorted(np.median(grid.fields[region.top : region.stop]) for region in (last, block))
    return not (has_own_header or (block.header is not None and more > 1.3 * fewer > 0))


def _title(grid: Grid, region: Region) -> str | None:
    """The nearest row above a table, if it holds just one cell."""
    above = np.flatnonzero(grid.used[: region.top])[-1:]
    places = np.flatnonzero(grid.filled[above])
    return grid.texts(above, places)[0][0] if len(places) == 1 and region.width > 1 else None


def _without_next_title(grid: Grid, region: Region) -> Region:
    """The region up to the first empty row after its last row of several cells."""
    fills = grid.filled[region.start : region.stop].sum(axis=1)
    last = np.flatnonzero(fills > 1).max(initial=0)
    empty = np.flatnonzero(fills[last:] == 0)
    return (
        region._replace(stop=region.start + int(last + empty[0]))
        if len(empty) and region.width > 1
        else region
    )
