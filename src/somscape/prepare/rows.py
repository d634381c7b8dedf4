"""A mixed table as one array of numbers and codes, which is what the steps of a preparation work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.storage.serialization import Record
from somscape.tables import Column, Table

MAX_CELLS = 500_000_000
MAX_MARKED = 100
MISSING_LABEL = "(missing)"


@dataclass
class Field(Record):
    """One column of `Rows`.

    Attributes
    ----------
    name : str
    kind : {"number", "date", "ordered", "category"}
    levels : list of str
        What the codes of an ordered column or a category stand for.
    marked : list of int
        The levels of a category that get a column of 0 and 1: the 100 commonest.
    weight : float
        Its share in squared distances.
    """

    name: str
    kind: str = "number"
    levels: list[str] = field(default_factory=list)
    marked: list[int] = field(default_factory=list)
    weight: float = 1.0

    @classmethod
    def of(cls, column: Column) -> Self:
        """The field of a table's column. Of two levels, one says it all."""
        commonest = np.sort(np.argsort(-np.array(column.counts), kind="stable")[:MAX_MARKED]).tolist()
        marked = [1] if len(commonest) == 2 and not column.missing else commonest
        return cls(column.name, column.kind, list(column.levels), marked if column.kind == "category" else [])

    @property
    def features(self) -> list[str]:
        """The names of its columns in a matrix."""
        return [f"{self.name}={self.levels[code]}" for code in self.marked] or [self.name]

    def expand(self, values: Array, gap: float) -> Array:
        """The columns of `features`. A category with a column for each level has `gap` in them where it is missing."""
        if self.marked in ([], [1]):
            return values[:, None]
        return np.where(np.isnan(values)[:, None], gap, values[:, None] == self.marked)


@dataclass(frozen=True)
class Rows:
    """Rows in memory, with what is known of their columns.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_fields)
        Numbers, and the codes of levels. NaN is missing, or a level not seen before.
    fields : list of Field
    numbers : ndarray of shape (n_rows,)
        Each row's place in the table that it came from.
    target : ndarray of shape (n_rows,) or None
        Floats are quantities; anything else is classes.
    groups : dict
        For some columns of that table, the `group_codes` of all its rows.
    """

    values: Array
    fields: list[Field]
    numbers: Array
    target: Array | None = None
    groups: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of_table(cls, table: Table, fields: list[Field], span: slice = slice(None)) -> Self:
        """Some columns of a table, in the rows `span`."""
        numbers = np.arange(*span.indices(table.n_rows))
        _check_size(len(numbers), len(fields))
        values = np.empty((len(numbers), len(fields)))
        for column, out in zip(fields, values.T, strict=True):
            cells = table.values(column.name, span)
            out[:] = np.where(cells < 0, np.nan, cells) if column.levels else cells
        return cls(values, fields, numbers)

    def take(self, rows: Array) -> Self:
        """The rows at the given places."""
        target = None if self.target is None else self.target[rows]
        return replace(self, values=self.values[rows], numbers=self.numbers[rows], target=target)

    def places(self, names: Sequence[str]) -> list[int]:
        """Where the columns `names` are."""
        places = {field.name: place for place, field in enumerate(self.fields)}
        return [places[name] for name in names]

    def only(self, names: Sequence[str]) -> Self:
        """Just the columns `names`."""
        places = self.places(names)
        return replace(self, values=self.values[:, places], fields=[self.fields[place] for place in places])

    def matrix(self, gap: float = 0.0) -> Array:
        """The rows as a model takes them, of shape (n_rows, n_features): categories one-hot, and weights applied."""
        if all(field.kind != "category" and field.weight == 1 for field in self.fields):
            return self.values
        _check_size(len(self.values), len(self.features))
        columns = zip(self.fields, self.values.T, strict=True)
        return np.hstack([field.weight**0.5 * field.expand(values, gap) for field, values in columns])

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return [field.name for field in self.fields]

    @property
    def features(self) -> list[str]:
        """The names of the columns of `matrix`."""
        return [name for field in self.fields for name in field.features]


def typed_column(table: Table, name: str) -> pl.Series:
    """One column of `Table.to_frame`."""
    return replace(table, columns=[table.column(name)]).to_frame().to_series()


def group_codes(table: Table, name: str) -> tuple[list[str], Array]:
    """The different values of a column of any kind, and each row's place among them. Missing is one of them."""
    column = table.column(name)
    if not column.has_values:
        names, codes = np.unique(
            table.text(name).fill_null("").str.strip_chars().to_numpy(), return_inverse=True
        )
        return [name or MISSING_LABEL for name in names], codes
    values, codes = np.unique(table.values(name), return_inverse=True)
    if column.has_levels:
        return [column.level_labels[code] if code >= 0 else MISSING_LABEL for code in values], codes
    return [MISSING_LABEL if np.isnan(value) else f"{value:.12g}" for value in values], codes


def _check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"{n_rows:,} rows of {n_columns:,} columns are past the limit of {MAX_CELLS:,} cells for preparing "
            "and for training on a target. Use fewer rows or columns."
        )
