"""The one writer of rows, with what a model found for each."""

from copy import copy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import polars as pl

from somscape import tables
from somscape.arrays import Array
from somscape.spread import SpreadArray
from somscape.tables.forking import refuse_after_fork
from somscape.tables.samples import with_samples
from somscape.tables.writing import Added, write_parquet

if TYPE_CHECKING:
    from somscape.segments import Assigned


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


def write_parts(placed: "Assigned", folder: Path) -> None:
    """Have the workers that hold the rows write them, each part of the table as a Parquet file in `folder`."""
    table = with_samples(placed.table)
    spread = {name: values for name, values in vars(placed).items() if isinstance(values, SpreadArray)}
    names = list(spread)
    bare = copy(placed)
    vars(bare).update(dict.fromkeys([*spread, "table", "model"]))
    folder = folder.absolute()
    digits = len(str(table.n_rows))

    def write(part: tables.Table, first: int, *arrays: Array) -> None:
        if not folder.is_dir():
            raise ValueError(
                f"A worker cannot see {folder.parent}, where it is to write its rows. "
                "Choose a place for the results that every worker finds under the same path."
            )
        own = copy(bare)
        vars(own).update(zip(names, arrays, strict=True), table=part)
        write_parquet(part, folder / f"rows-{first:0{digits}}.parquet", own.columns)

    table.reduce(write, len, *spread.values(), reads_cells=True)
    for unfinished in folder.glob(".*.parquet"):  # Of a worker that died
        unfinished.unlink()
