"""Delimited text of any size."""

from collections.abc import Iterator
from itertools import islice

from somscape.config.settings import Settings
from somscape.notes import Note
from somscape.tables.columns import Layout, TableSchema
from somscape.tables.formats.body import Body
from somscape.tables.formats.grid import Grid
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.formats.regions import choose_region
from somscape.tables.formats.separators import find_separator
from somscape.tables.formats.splitting import grids
from somscape.tables.formats.textfile import TextFile

_LEAST_ROWS = 10


def delimited_cells(file: TextFile, settings: Settings, like: TableSchema | None) -> RawTable:
    """The cells of the main table in a text file."""
    separator = settings.separator or find_separator(file.head())
    grid, taken, goes_on = _first_rows(file, separator)
    region, regions = choose_region(grid, file.title, settings, like)
    if goes_on and settings.table is None:
        region = regions[-1]

    def rest() -> Iterator[Grid]:
        return (grid for grid, _ in islice(grids(file, separator), taken, None))

    body = Body(file.title, grid, region, rest if goes_on and region is regions[-1] else None)
    cells = body.cells(Layout("text", file.encoding, separator))
    if settings.table is None and len(regions) > 1:
        message = f"Read the largest of {len(regions)} tables"
        cells.notes.insert(0, Note("several_tables", message, remedy="--table chooses another"))
    return cells


def _first_rows(file: TextFile, separator: str) -> tuple[Grid, int, bool]:
    """Enough rows to tell the header from the data; the number of grids that they took; and whether more follow."""
    parts = grids(file, separator)
    first, is_last = next(parts)
    taken = 1
    while len(first) < _LEAST_ROWS and not is_last:
        grid, is_last = next(parts)
        first += grid
        taken += 1
    return first, taken, not is_last
