"""Columns that say who each row is."""

import polars as pl

from somscape.tables.table import Table
from somscape.wording import count, quote


def keys_of(table: Table, column: str) -> pl.Series:
    """The cells of a column or of a pandas index, in a form in which those of two tables can be matched."""
    index = table.source.index
    return _comparable(index[column] if index is not None and column in index.columns else table.text(column))


def find_row(table: Table, column: str, key: str) -> int:
    """The position of the one row that has this key."""
    found = (keys_of(table, column) == _comparable(pl.Series([key]))).arg_true()
    if len(found) != 1:
        rows = count(len(found), "row") if len(found) else "no row"
        raise ValueError(f"{table.title} has {rows} in which {quote(column)} is {quote(key)}.")
    return int(found[0])


def _comparable(cells: pl.Series) -> pl.Series:
    """Text, with null for a blank. A column with a blank in it is often saved with 17.0 for 17."""
    text = cells.alias("key").cast(pl.String).str.strip_chars()
    if text.str.ends_with(".0").any():
        text = text.str.replace(r"^([0-9]+)\.0$", "$1")
    return text.set((text == "").fill_null(False), None)
