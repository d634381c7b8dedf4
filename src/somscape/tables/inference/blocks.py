"""Columns laid end to end, so that one call of polars or NumPy serves thousands of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from somscape.arrays import Array


class ColumnBlock(NamedTuple):
    """The `cells` of `width` columns of one type and one height."""

    cells: pl.Series
    width: int

    @classmethod
    def of(cls, columns: Sequence[pl.Series]) -> "ColumnBlock":
        """The block of these columns. It has no name, which polars might take for a pattern."""
        cells = pl.concat(columns, rechunk=True) if len(columns) > 1 else columns[0]
        return cls(cells.alias(""), len(columns))

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.cells) // self.width

    def column(self, place: int) -> pl.Series:
        """The cells of one column."""
        return self.cells.slice(place * self.height, self.height)

    def by_column(self, answers: pl.Series, for_null: int | None = None) -> Array:
        """An answer for each cell as an array of shape (width, height), with `for_null` or else NaN for none."""
        filled = answers.fill_null(for_null) if for_null is not None and answers.has_nulls() else answers
        return filled.to_numpy().reshape(self.width, self.height)

    def matching(self, pattern: str, among: Array) -> Array:
        """Which cells hold the pattern. Only those where the mask `among` is true are tried."""
        tried = np.broadcast_to(among, (self.width, self.height))
        found = np.zeros(tried.shape, bool)
        if tried.any():
            found[tried] = self.where(tried).str.contains(pattern).fill_null(False).to_numpy()
        return found

    def where(self, mask: Array) -> pl.Series:
        """The cells for which a mask of shape (width, height) is true."""
        return self.cells.filter(pl.Series(mask.ravel()))

    def firsts(self, mask: Array) -> Iterator[tuple[int, str]]:
        """The place of each column in which the mask is ever true, and the first such cell."""
        places = np.flatnonzero(mask.any(axis=1))
        cells = self.cells.gather(places * self.height + mask[places].argmax(axis=1))
        return zip(places.tolist(), cells.cast(pl.String).to_list(), strict=True)
