"""The rarer types of frames and Parquet files, as text, numbers, dates and times."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from somscape.decoding import well_formed

_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with only text, numbers, dates and times in it."""
    odd = [name for name, dtype in frame.schema.items() if not _is_plain(dtype)]
    return (
        frame.with_columns(_plain(frame.get_column(name).alias("")).alias(name) for name in odd)
        if odd
        else frame
    )


def as_typed(cell: Any) -> str:
    """Any object as text. Bytes that are no UTF-8 are written in hexadecimal."""
    if isinstance(cell, bytes):
        with suppress(UnicodeError):
            return cell.decode()
        return cell.hex()
    return well_formed(str(cell.tolist() if isinstance(cell, np.ndarray) else cell))


def _is_plain(dtype: pl.DataType) -> bool:
    if isinstance(dtype, pl.Datetime):
        return not re.match("[-+]", dtype.time_zone or "")
    return dtype == pl.String or dtype.is_numeric() or dtype in (pl.Date, pl.Time)


def _plain(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        stored = column.ext.storage()
        is_period = dtype.ext_name() == "pandas.period"
        return (
            _periods(stored, json.loads(dtype.ext_metadata() or "")["freq"])
            if is_period
            else flat(stored.to_frame("x"))["x"]
        )
    if isinstance(dtype, pl.Datetime):
        return _with_offset(column, dtype)
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return pl.Series(
            [None if cell is None else as_typed(cell) for cell in column.to_list()], dtype=pl.String
        )
    return column.cast(pl.String)


def _with_offset(column: pl.Series, dtype: pl.Datetime) -> pl.Series:
    """Times in a zone such as +05:30, for which polars has no name."""
    zone = dtype.time_zone or ""
    local = (
        column.to_physical()
        .cast(pl.Datetime(dtype.time_unit))
        .dt.offset_by(f"{zone[0]}{zone[1:3]}h{zone[-2:]}m")
    )
    return local.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """pandas' periods as it prints them. They are stored as counts from 1970, and rarer ones stay so."""
    if frequency.startswith("Q"):
        return (ordinals // 4 + 1970).cast(pl.String) + "Q" + (ordinals % 4 + 1).cast(pl.String)
    if (unit := _PERIOD_UNITS.get(frequency.partition("-")[0])) is None:
        return ordinals
    texts = pl.Series(ordinals.fill_null(0).to_numpy().astype(f"datetime64[{unit}]").astype(str))
    return texts.set(ordinals.is_null(), None)
