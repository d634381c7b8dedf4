"""The cells of a user's array or data frame."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.raw_table import RawTable, unique_names


def cells_in_memory(X: Any) -> RawTable:
    """The cells of an array, or of a frame of pandas, polars or another library that narwhals knows."""
    if isinstance(X, pl.LazyFrame):
        X = X.collect()
    if isinstance(X, pl.DataFrame):
        return _frame_cells(X.clone())  # It shares the memory, but not the user's later changes.
    if nw.dependencies.is_pandas_like_dataframe(X):
        return _pandas_cells(X)
    if nw.dependencies.is_into_dataframe(X):
        return _frame_cells(nw.from_native(X, eager_only=True).to_polars())
    return array_cells("The array", _numbers(X), Layout("array"))


def array_cells(title: str, array: Array, layout: Layout) -> RawTable:
    """The cells of a matrix, which may be mapped from a file. Its columns are numbers named x0, x1, ..."""
    limits.check_width(array.shape[1], title)
    names = [f"x{place}" for place in range(array.shape[1])]
    size = limits.batch_rows(len(names))
    dtype = array.dtype.newbyteorder("=") if array.dtype.kind in "iu" or array.dtype == np.float32 else float
    checksums: dict[int, int] = {}

    def batches() -> Iterator[pl.DataFrame]:
        for start in range(0, len(array), size):
            rows = np.ascontiguousarray(array[start : start + size], dtype)
            if checksums.setdefault(start, checksum := zlib.crc32(rows.data)) != checksum:
                raise ValueError(
                    f"{title} was changed after it was read, so its rows no longer fit the results."
                )
            yield pl.DataFrame(rows, schema=names, orient="row")

    return RawTable(title, names, batches, layout, kinds=dict.fromkeys(names, "number"))


def declared_categories(schema: pl.Schema) -> dict[str, str]:
    """The kind of each column whose type says that it is a category."""
    return {
        name: "category" for name, dtype in schema.items() if dtype in (pl.Categorical, pl.Enum, pl.Boolean)
    }


def _numbers(X: Any) -> Array:
    from sklearn.utils import check_array

    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    array: Array = check_array(X, ensure_all_finite=False, dtype=[np.float64, np.float32, np.int64])
    return array


def _frame_cells(frame: pl.DataFrame) -> RawTable:
    cells = RawTable.of_frame("The table", frame, Layout("frame"))
    cells.kinds = declared_categories(frame.schema)
    return cells


def _pandas_cells(frame: Any) -> RawTable:
    names = unique_names(map(str, frame.columns))
    columns = dict(zip(names, (column for _, column in frame.items()), strict=True))
    cells = _frame_cells(pl.DataFrame([_from_pandas(name, column) for name, column in columns.items()]))
    for name, column in columns.items():
        if getattr(column.dtype, "ordered", False):
            cells.orders[name] = [str(level) for level in column.dtype.categories]
    keys = [(str(name), place) for place, name in enumerate(frame.index.names) if name not in (None, *names)]
    if keys:
        levels = (_from_pandas(name, frame.index.get_level_values(place).to_series()) for name, place in keys)
        cells.index = pl.DataFrame(list(levels))
    return cells


def _from_pandas(name: str, column: Any) -> pl.Series:
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}.")
    is_category = column.dtype.name == "category"
    if not is_category and column.dtype != object:
        with suppress(
            ImportError, TypeError, ValueError, pl.exceptions.PolarsError
        ):  # Some types need pyarrow.
            return pl.Series(name, column.copy())  # polars would share the user's memory.
    # Objects may be of any mix of types, so they are read as if they had been typed.
    codes, values = column.factorize()
    typed = pl.Series(name, [*map(str, values), None], pl.String).gather(codes)
    return typed.cast(pl.Categorical) if is_category else typed
