"""The sample of rows on which gaps, rules and steadiness are worked out."""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.engines import Source

MOST_ROWS = 20_000
LEAST_ROWS = 2_000
MOST_CELLS = 2**23


class Sample(NamedTuple):
    """Rows that have a unit: their positions in order, their units, and their values with gaps filled."""

    index: Array
    units: Array
    rows: Array

    @classmethod
    def of(cls, source: Source, winners: Array, means: Array) -> "Sample":
        """Draw the same sample on every call: all rows, if they are few."""
        size = int(np.clip(MOST_CELLS // source.n_features, LEAST_ROWS, MOST_ROWS))
        placed = np.flatnonzero(winners >= 0) if winners.min() < 0 else len(winners)
        count = placed if isinstance(placed, int) else len(placed)
        index = np.sort(np.random.default_rng(0).choice(placed, min(size, count), replace=False))
        rows, units = source.take(index).values.astype(np.float64), winners[index]
        row, column = np.nonzero(np.isnan(rows))
        rows[row, column] = means[units[row], column]
        return cls(index, units, rows)
