"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.frames import declared_categories
from somscape.tables.formats.raw_table import RawTable, flat


def parquet_cells(path: Path, title: str) -> RawTable:
    """The cells of a Parquet file, read a few row groups at a time."""
    with unless_damaged(title, "Parquet"):
        scan = _unnested(pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False))
        schema = scan.collect_schema()
        n_rows = scan.select(pl.len()).collect().item()
    limits.check_width(len(schema), title)
    size = limits.batch_rows(len(schema))

    def batches() -> Iterator[pl.DataFrame]:
        # Slices, for a stream of batches reads ahead without bound.
        for start in range(0, n_rows, 2 * size):
            with unless_damaged(title, "Parquet"):
                frame = scan.slice(start, 2 * size).collect()
            yield from map(flat, frame.iter_slices(size))

    return RawTable(
        title, schema.names(), batches, Layout("parquet"), kinds=declared_categories(schema), types=schema
    )


def _unnested(scan: pl.LazyFrame) -> pl.LazyFrame:
    while nested := [name for name, dtype in scan.collect_schema().items() if dtype == pl.Struct]:
        scan = scan.unnest(nested, separator=".")
    return scan
