"""The one writer of rows, with what a model found for each."""

from os import PathLike
from typing import Any, Protocol

import polars as pl

from somscape import tables
from somscape.tables.forking import refuse_after_fork
from somscape.tables.samples import with_samples
from somscape.tables.writing import Added


class PlacedRows(Protocol):
    """What a model's `apply` returns: the rows that it was given, and its answers."""

    @property
    def table(self) -> tables.Table | None:
        """None for documents that came as files."""

    def columns(self, rows: slice) -> Added:
        """The model's answers for some rows, by the name of their column."""


def write_rows(placed: PlacedRows, path: str | PathLike[str], **options: Any) -> None:
    """Write each row as it was typed, followed by the model's answers. `options` are those of `tables.write_rows`."""
    refuse_after_fork()
    if placed.table is None:
        tables.write_csv(pl.DataFrame(placed.columns(slice(None))), path)
    else:
        tables.write_rows(with_samples(placed.table), path, placed.columns, **options)
