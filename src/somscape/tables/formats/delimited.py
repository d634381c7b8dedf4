"""Delimited text of any size."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import add

from somscape.config.settings import Settings
from somscape.notes import Note
from somscape.tables.columns import Layout, TableSchema
from somscape.tables.formats.body import Body
from somscape.tables.formats.grid import Grid
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.formats.regions import choose_region
from somscape.tables.formats.separators import find_separator
from somscape.tables.formats.splitting import Splitter
from somscape.tables.formats.textfile import TextFile

_LEAST_ROWS = 10


def delimited_cells(file: TextFile, settings: Settings, like: TableSchema | None) -> RawTable:
    """The cells of the main table in a text file."""
    separator = settings.separator or find_separator(file.head())
    splitter = Splitter(file, separator)
    first = _first_grids(splitter)
    grid = reduce(add, first)
    taken = len(first)
    goes_on = not splitter.finished
    region, regions = choose_region(grid, file.title, settings, like)
    if goes_on and settings.table is None:
        region = regions[-1]

    def rest() -> Iterator[Grid]:
        return islice(Splitter(file, separator).grids(), taken, None)

    body = Body(file.title, grid, region, rest if goes_on and region is regions[-1] else None)
    cells = body.cells(Layout("text", file.encoding, separator))
    if settings.table is None and len(regions) > 1:
        message = f"Read the largest of {len(regions)} tables"
        cells.notes.insert(0, Note("several_tables", message, remedy="--table chooses another"))
    return cells


def _first_grids(splitter: Splitter) -> list[Grid]:
    """The start of the file, with enough rows to tell the header from the data however long they are."""
    grids = []
    for grid in splitter.grids():
        grids.append(grid)
        if len(grids) > 1 and sum(map(len, grids)) >= _LEAST_ROWS:
            break
    return grids
