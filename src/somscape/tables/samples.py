"""With several files, each is a sample, and its rows keep its name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.notes import Note
from somscape.tables.columns import Column, Role
from somscape.tables.table import Table

SAMPLE = "sample"
_WHY = Note(SAMPLE, "the file that each row came from")


def sample_codes(sizes: Sequence[int], start: int, stop: int) -> Array:
    """For a run of rows, the place of their sample among those of these `sizes`."""
    return np.searchsorted(np.cumsum(sizes), np.arange(start, stop), "right").astype(np.int32)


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
    codes = partial(sample_codes, list(source.samples.values()))
    table.store.generate(name, codes)

    def batches() -> Iterator[pl.DataFrame]:
        start = source.parts.first_row if source.parts else 0
        for batch in source.batches():
            yield batch.with_columns(pl.Series(name, levels).gather(codes(start, start + batch.height)))
            start += batch.height

    layout = replace(source.layout, sample_column=name)
    column = Column(name, "category", role=Role.CONTEXT, why=_WHY, label=name, distinct=len(levels))
    column = replace(column, levels=levels, level_labels=levels, counts=list(source.samples.values()))
    cells = replace(source, names=[*source.names, name], batches=batches, layout=layout)
    return replace(table, source=cells, columns=[*table.columns, column])
