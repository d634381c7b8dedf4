"""Where rows come from: in blocks, or as seeded samples."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from somscape.arrays import Array

BLOCK_CELLS = 2**20
LARGEST_VALUE = 1e150  # Its square still fits in float64.


class Block(NamedTuple):
    """Rows as a C-ordered float32 or float64 array in which NaN is missing, and perhaps a weight for each."""

    values: Array
    weights: Array | None = None

    def select(self, rows: slice | Array) -> "Block":
        return Block(self.values[rows], None if self.weights is None else self.weights[rows])


class Source(ABC):
    """Rows that can be read in any order, from several threads at once."""

    n_rows: int
    n_features: int

    @abstractmethod
    def rows(self, start: int, stop: int) -> Block:
        """The rows from `start` up to `stop`, which is at most `n_rows`."""

    @abstractmethod
    def take(self, indices: Array) -> Block:
        """The rows at `indices`, in that order; they may repeat."""

    def blocks(self) -> Iterator[Block]:
        """All rows, in order."""
        step = max(1, BLOCK_CELLS // self.n_features)
        for start in range(0, self.n_rows, step):
            yield self.rows(start, min(start + step, self.n_rows))

    def sample(self, size: int, rng: np.random.Generator) -> Block:
        """At most `size` distinct rows in random order, one from each equal stretch of the source."""
        size = min(size, self.n_rows)
        if size == self.n_rows:
            return self.take_finite(rng.permutation(size))
        stretches = rng.permutation(size)
        starts, stops = stretches * self.n_rows // size, (stretches + 1) * self.n_rows // size
        return self.take_finite(starts + (rng.random(size) * (stops - starts)).astype(np.intp))

    def take_finite(self, indices: Array) -> Block:
        """Like `take`, for learners that read rows themselves: an infinite cell is refused."""
        block = self.take(indices)
        low, high = np.fmin.reduce(block.values, None), np.fmax.reduce(block.values, None)
        if max(-float(low), float(high)) > LARGEST_VALUE:
            self.refuse_infinite()
        return block

    def refuse_infinite(self) -> NoReturn:
        """Raise the error that names the first cell too large to measure."""
        start = 0
        for block in self.blocks():
            for row, column in np.argwhere(abs(block.values) > np.float64(LARGEST_VALUE))[:1]:
                raise ValueError(
                    f"Row {start + row}, column {column} (counting from 0) holds {block.values[row, column]}. "
                    f"Values must be finite and within {LARGEST_VALUE:g}; use NaN for a missing one."
                )
            start += len(block.values)
        raise ValueError("The distances from rows to units are too large to measure; rescale the columns.")


class ArraySource(Source):
    """The rows of an array, a memory map or a CSR matrix, made into floats one block at a time."""

    def __init__(self, values: Any, weights: Array | None = None) -> None:
        self.values, self.weights = values, weights
        self.n_rows, self.n_features = values.shape
        self._dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64

    def rows(self, start: int, stop: int) -> Block:
        return self._block(self.values[start:stop], slice(start, stop))

    def take(self, indices: Array) -> Block:
        quick = isinstance(self.values, np.ndarray) and self.values.flags.c_contiguous
        return self._block(self.values.take(indices, 0) if quick else self.values[indices], indices)

    def _block(self, values: Any, rows: slice | Array) -> Block:
        dense = values if isinstance(values, np.ndarray) else values.toarray()
        return Block(
            np.ascontiguousarray(dense, self._dtype), None if self.weights is None else self.weights[rows]
        )
