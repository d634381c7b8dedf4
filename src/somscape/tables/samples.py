"""With several files, each is a sample, and its rows keep its name."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.notes import Note
from somscape.tables.columns import Column, Role
from somscape.tables.table import Table

SAMPLE = "sample"
_WHY = Note(SAMPLE, "the file that each row came from")


def sample_codes(table: Table, rows: slice) -> Array:
    """For some rows, the place of their sample in ``table.source.samples``."""
    ends = np.cumsum(list(table.source.samples.values()))
    return np.searchsorted(ends, np.arange(*rows.indices(table.n_rows)), "right").astype(np.int32)


def has_samples(table: Table) -> bool:
    """Whether the rows are still those of several files, and no aggregate of them."""
    return len(table.source.samples) > 1 and sum(table.source.samples.values()) == table.n_rows


def with_samples(table: Table) -> Table:
    """The table with a last column that names each row's file, and only describes. Of one file, the table itself."""
    source = table.source
    if not has_samples(table) or source.layout.sample_column:
        return table
    name = SAMPLE
    while name in {taken.casefold() for taken in [*source.names, *table.names]}:
        name = f"somscape_{name}"
    levels = list(source.samples)
    table.store.drop(name)
    for start, stop in pairwise(table.store.bounds):
        table.store.append(name, sample_codes(table, slice(start, stop)))

    def batches() -> Iterator[pl.DataFrame]:
        for span, batch in table.batches():
            yield batch.with_columns(pl.Series(name, levels).gather(sample_codes(table, span)))

    layout = replace(source.layout, sample_column=name)
    column = Column(name, "category", role=Role.CONTEXT, why=_WHY, label=name, distinct=len(levels))
    column = replace(column, levels=levels, level_labels=levels, counts=list(source.samples.values()))
    cells = replace(source, names=[*source.names, name], batches=batches, layout=layout)
    return replace(table, source=cells, columns=[*table.columns, column])
