"""Parquet files."""

import base64
import os
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.frames import declared_categories
from somscape.tables.formats.plain_cells import flat
from somscape.tables.formats.raw_table import RawTable
from somscape.tables.formats.vector_cells import blanks, wide_vectors
from somscape.wording import some

_MAX_DECIMAL_DIGITS = 38  # polars' limit


def parquet_cells(path: Path, title: str) -> RawTable:
    """The cells of a Parquet file, read a few row groups at a time."""
    with unless_damaged(title, "Parquet"):
        _allow_offsets(path)
        stored = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        n_rows = stored.select(pl.len()).collect().item()
        types = stored.collect_schema()
    wide = [n for n, dtype in types.items() if (getattr(dtype, "precision", 0) or 0) > _MAX_DECIMAL_DIGITS]
    decimals = _wide_decimals(path, title, wide)
    with unless_damaged(title, "Parquet"):
        scan = _unnested(stored.with_columns(pl.lit(None, pl.String).alias(name) for name in wide))
        vectors = wide_vectors(scan)
        scan = scan.with_columns(blanks(vectors))
        schema = scan.collect_schema()
    limits.check_width(len(schema), title)
    size = limits.batch_rows(len(schema))

    def batches() -> Iterator[pl.DataFrame]:
        # Slices, for a stream of batches reads ahead without bound.
        for start in range(0, n_rows, 2 * size):
            with unless_damaged(title, "Parquet"):
                frame = scan.slice(start, 2 * size).collect().with_columns(decimals.slice(start, 2 * size))
                yield from map(flat, frame.iter_slices(size))

    kinds = declared_categories(schema)
    return RawTable(
        title,
        schema.names(),
        batches,
        Layout("parquet"),
        kinds=kinds,
        types=schema,
        pointed=set(wide),
        vectors=vectors,
    )


def _allow_offsets(path: Path) -> None:
    """polars panics at a time zone such as +05:30, unless this switch of its own is set."""
    arrow_schema = base64.b64decode(pl.read_parquet_metadata(path).get("ARROW:schema", ""))
    if re.search(rb"[-+][0-9]{2}:[0-9]{2}\0", arrow_schema):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def _wide_decimals(path: Path, title: str, names: list[str]) -> pl.DataFrame:
    """The columns with more digits than polars reads, as text."""
    if not names:
        return pl.DataFrame()
    try:
        from pyarrow import parquet
    except ImportError:
        cause = f"{title} has decimals of over {_MAX_DECIMAL_DIGITS} digits in {some(names)}"
        raise ValueError(f"{cause}, which need pyarrow: pip install pyarrow") from None
    with unless_damaged(title, "Parquet", OSError):
        table = parquet.ParquetFile(path).read(names)
    return pl.DataFrame({name: pl.Series(table[name].cast("string")) for name in names})


def _unnested(scan: pl.LazyFrame) -> pl.LazyFrame:
    while nested := [name for name, dtype in scan.collect_schema().items() if dtype == pl.Struct]:
        scan = scan.unnest(nested, separator=".")
    return scan
