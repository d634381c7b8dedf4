"""The rows that a report may show."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.segments.findings import RowSample
from somscape.tables import Column, Role, Table

if TYPE_CHECKING:
    from somscape.segments.segmentation import Segmentation

SHOWN_ROWS = 5_000
SHOWN_CELLS = 300_000


def sample_rows(seg: "Segmentation") -> RowSample | None:
    """A random sample of the training rows, with the typical and the unusual ones; None if they are not at hand."""
    if (table := seg.table_) is None or seg.distances_ is None:
        return None
    size = min(table.n_rows, SHOWN_ROWS, max(100, SHOWN_CELLS // len(seg.readings_)))
    drawn = np.random.default_rng(0).choice(table.n_rows, size, replace=False)
    typical = [
        row for each in seg.partitions_.values() for segment in each.segments for row in segment.typical
    ]
    index = np.union1d(drawn, np.array([*typical, *(row.index for row in seg.unusual_)], np.int64))
    cells = {column.name: _as_text(table, column, index) for column in table.columns}
    # Rows that were attached to a loaded model have only their inputs typed.
    used = (each.name for each in seg.readings_ if each.role != Role.LEFT_OUT)
    if untyped := [name for name in used if name not in cells and name in table.source.names]:
        typed = table.cells(index)
        cells |= {name: typed[name].alias("").cast(pl.String) for name in untyped}
    frame = pl.DataFrame({each.name: cells[each.name] for each in seg.readings_ if each.name in cells})
    return RowSample(frame, index, seg.units_[index], seg.distances_[index], np.isin(index, drawn))


def _as_text(table: Table, column: Column, index: Array) -> pl.Series:
    """Some cells, from the typed values: those as typed would take another reading of the file."""
    if not column.has_values:
        return pl.repeat(None, len(index), dtype=pl.String, eager=True)
    values = table.values(column.name, index)
    if column.has_levels:
        return pl.Series([*column.levels, None, None], dtype=pl.String).gather(values)
    if column.kind == "date":
        return pl.Series([None if np.isnan(v) else column.show(v) for v in values], dtype=pl.String)
    numbers = pl.Series(values, nan_to_null=True).round_sig_figs(15 if column.whole else 7)
    return numbers.cast(pl.String).str.strip_suffix(".0")
