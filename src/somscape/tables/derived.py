"""A table made from another's values, with no cell parsed again."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from somscape.arrays import Array
from somscape.tables import limits
from somscape.tables.columns import MISSING, UNSEEN, Column
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.store import Store
from somscape.tables.table import Table


def table_of_values(source: RawTable, n_rows: int, parts: Iterable[tuple[Column, Array | None]]) -> Table:
    """The table whose cells are `source`. Each part is a column, and its values as `Table.values` gives them."""
    store = Store()
    store.bounds = [*range(0, n_rows, limits.SPAN_ROWS), n_rows]
    columns = []
    for column, values in parts:
        if values is not None:
            column = _counted(column, values) if column.has_levels else _measured(column, values)
            for start, stop in pairwise(store.bounds):
                store.append(column.name, values[start:stop])
        columns.append(column)
    return Table(source, store, columns)


def _counted(column: Column, codes: Array) -> Column:
    counts = np.bincount(codes - UNSEEN, minlength=len(column.levels) - UNSEEN).tolist()
    return replace(
        column, counts=counts[-UNSEEN:], missing=counts[MISSING - UNSEEN], distinct=len(column.levels)
    )


def _measured(column: Column, values: Array) -> Column:
    missing = np.isnan(values)
    distinct = np.unique(values[~missing])
    return replace(
        column,
        missing=int(missing.sum()),
        low=float(distinct[0]) if len(distinct) else None,
        high=float(distinct[-1]) if len(distinct) else None,
        whole=not (distinct % (86_400 if column.kind == "date" else 1)).any(),
        distinct=len(distinct) if len(distinct) <= limits.MAX_LEVELS else None,
    )
