"""NumPy's ``.npy`` files."""

from pathlib import Path

import numpy as np
import polars as pl

from somscape.config.settings import Settings
from somscape.tables.columns import Layout, TableSchema
from somscape.tables.formats.damage import unless_damaged
from somscape.tables.formats.frames import array_cells
from somscape.tables.formats.gridded import field_cells
from somscape.tables.formats.raw_table import RawTable


def npy_cells(path: Path, title: str, settings: Settings, like: TableSchema | None) -> RawTable:
    """The cells of a ``.npy`` array. One of more than two dimensions is a field."""
    with unless_damaged(title, "an array of numbers"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype.names and array.ndim == 1:
            return RawTable.of_frame(
                title, pl.DataFrame({name: array[name] for name in array.dtype.names}), Layout("records")
            )
    if not array.ndim or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{title} holds {array.dtype} of shape {array.shape}; a table is rows by columns of numbers."
        )
    if array.ndim > 2:
        return field_cells(array, settings, like, title)
    return array_cells(title, array[:, None] if array.ndim == 1 else array, Layout("npy"))
