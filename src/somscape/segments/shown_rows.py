"""The rows that a report may show."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.segments.findings import RowSample
from somscape.tables import Role, Table
from somscape.tables.forking import refuse_after_fork
from somscape.tables.formats.plain_cells import flat
from somscape.tables.inference.blocks import ColumnBlock
from somscape.tables.inference.spelling import NO_NUMBER_MARKERS

if TYPE_CHECKING:
    from somscape.segments.segmentation import Segmentation

SHOWN_ROWS = 5_000
SHOWN_CELLS = 300_000
PLAIN = r"^(?:[-+]?[0-9]+(?:[.,][0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2})$"  # Such as a code for a missing value


def sample_rows(
    seg: "Segmentation", identifiers: bool = False, index: Array | None = None
) -> RowSample | None:
    """Training rows as rows.csv has them; None if they are not at hand. This reads the table again.

    By default they are a random sample, with the typical and the unusual ones. Without `identifiers`, columns
    that were left out are empty, as are cells that could not be read: those may hold anything.
    """
    if (table := seg.table_) is None or seg.distances_ is None:
        return None
    refuse_after_fork()
    index = shown_index(seg) if index is None else index
    cells = _as_written(table.cells(index))
    readings = [each for each in seg.readings_ if each.name in cells]
    shown = {each.name: cells[each.name] for each in readings}
    if not identifiers:
        shown |= {
            each.name: shown[each.name].clear(len(index)) for each in readings if each.role == Role.LEFT_OUT
        }
        incomplete = [each.name for each in readings if each.kind in ("number", "date") and each.missing]
        shown |= _without_unreadable({name: shown[name] for name in incomplete}, table, index)
    return RowSample(
        pl.DataFrame(shown), index, seg.units_[index], seg.distances_[index], np.isin(index, _drawn(seg))
    )


def shown_index(seg: "Segmentation") -> Array:
    """The positions of the rows that a report shows."""
    typical = [
        row for each in seg.partitions_.values() for segment in each.segments for row in segment.typical
    ]
    return np.union1d(_drawn(seg), np.array([*typical, *(row.index for row in seg.unusual_)], np.int64))


def _drawn(seg: "Segmentation") -> Array:
    size = min(seg.n_rows_, SHOWN_ROWS, max(100, SHOWN_CELLS // len(seg.readings_)))
    return np.random.default_rng(0).choice(seg.n_rows_, size, replace=False)


def _as_written(cells: pl.DataFrame) -> dict[str, pl.Series]:
    """The CSV writer's text for numbers and times differs from a cast's."""
    if all(dtype == pl.String for dtype in cells.dtypes):
        return {column.name: column.alias("") for column in cells.get_columns()}
    numbered = flat(pl.DataFrame({str(place): column for place, column in enumerate(cells)}))
    written = numbered.with_columns(pl.selectors.float().fill_nan(None)).with_row_index().write_csv().encode()
    return dict(zip(cells.columns, pl.read_csv(written, infer_schema=False).drop("index"), strict=True))


def _without_unreadable(cells: dict[str, pl.Series], table: Table, index: Array) -> dict[str, pl.Series]:
    """Those of the columns that have cells which are neither values nor markers, with such cells empty."""
    if not cells:
        return {}
    block = ColumnBlock.of(list(cells.values()))
    is_plain = block.cells.str.contains(PLAIN) | block.cells.str.strip_chars().is_in([*NO_NUMBER_MARKERS])
    is_odd = ~block.by_column(is_plain, True)
    rows = table.store.locate(index)
    typed = set(table.names)  # Rows that were attached to a loaded model have only their inputs typed.
    for name, odd in zip(cells, is_odd, strict=True):
        if name in typed and odd.any():
            odd &= np.isnan(table.values(name, rows))
    return {
        name: cells[name].set(pl.Series(odd), None)
        for name, odd in zip(cells, is_odd, strict=True)
        if odd.any()
    }
