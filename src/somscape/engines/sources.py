"""Where rows come from: in blocks, or as seeded samples."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from somscape.arrays import Array

T = TypeVar("T")

BLOCK_CELLS = 2**20
LARGEST_VALUE = 1e150  # Its square still fits in float64.


class Block(NamedTuple):
    """Rows as a C-ordered float32 or float64 array in which NaN is missing, and perhaps a weight for each."""

    values: Array
    weights: Array | None = None

    def select(self, rows: slice | Array) -> "Block":
        return Block(self.values[rows], None if self.weights is None else self.weights[rows])


class Anchor:
    """Stands for one part of a source on a cluster. A card keeps the part's rows for as long as this lives."""


class Source(ABC):
    """Rows that can be read in any order, from several threads at once."""

    n_rows: int
    n_features: int
    anchor: Anchor | None = None  # For a part that is made anew in each pass

    @abstractmethod
    def rows(self, start: int, stop: int) -> Block:
        """The rows from `start` up to `stop`, which is at most `n_rows`."""

    @abstractmethod
    def take(self, indices: Array) -> Block:
        """The rows at `indices`, in that order; they may repeat."""

    def reduce(self, work: Callable[["Source", int], T], combine: Callable[[list[T]], T]) -> T:
        """Call ``work(part, number of its first row)`` wherever each part lies, and `combine` the results in order.

        Both must pickle, for rows that lie on a cluster. Rows that are at hand make one part.
        """
        return work(self, 0)

    def defer(self, work: Callable[["Source", int], Array]) -> Any:
        """For rows that should stay on a cluster, a lazy array of the int32 that `work` gives each. Else None."""
        return None

    @property
    def is_spread(self) -> bool:
        """Whether `reduce` sends its work to a cluster."""
        return False

    def anchor_parts(self) -> None:
        """From now on give each part that `reduce` makes the same `anchor` in every pass."""
        return

    def blocks(self) -> Iterator[Block]:
        """All rows, in order."""
        step = max(1, BLOCK_CELLS // self.n_features)
        for start in range(0, self.n_rows, step):
            yield self.rows(start, min(start + step, self.n_rows))

    def sample(self, size: int, rng: np.random.Generator) -> Block:
        """At most `size` distinct rows in random order, one from each equal stretch of the source."""
        return self.take_finite(self.draw(size, rng))

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """The row numbers of a `sample`."""
        size = min(size, self.n_rows)
        if size == self.n_rows:
            return rng.permutation(size)
        stretches = rng.permutation(size)
        starts = stretches * self.n_rows // size
        stops = (stretches + 1) * self.n_rows // size
        return starts + (rng.random(size) * (stops - starts)).astype(np.intp)

    def take_finite(self, indices: Array) -> Block:
        """Like `take`, for learners that read rows themselves: an infinite cell is refused."""
        block = self.take(indices)
        low = np.fmin.reduce(block.values, None)
        high = np.fmax.reduce(block.values, None)
        if max(-float(low), float(high)) > LARGEST_VALUE:
            self.refuse_infinite()
        return block

    def refuse_infinite(self) -> NoReturn:
        """Raise the error that names the first cell too large to measure."""
        for row, column, value in self.reduce(_first_infinite, _first_of):
            raise ValueError(
                f"Row {row}, column {column} (counting from 0) holds {value}. "
                f"Values must be finite and within {LARGEST_VALUE:g}; use NaN for a missing one."
            )
        raise ValueError("The distances from rows to units are too large to measure; rescale the columns.")


def _first_infinite(source: Source, start: int) -> list[tuple[int, int, float]]:
    for values, _ in source.blocks():
        for row, column in np.argwhere(abs(values) > np.float64(LARGEST_VALUE))[:1]:
            return [(start + row, column, values[row, column])]
        start += len(values)
    return []


def _first_of(lists: list[list[T]]) -> list[T]:
    return next(filter(None, lists), [])


class ArraySource(Source):
    """The rows of an array, a memory map or a CSR matrix, made into floats one block at a time."""

    def __init__(self, values: Any, weights: Array | None = None) -> None:
        self.values = values
        self.weights = weights
        self.n_rows, self.n_features = values.shape
        self._dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64

    def rows(self, start: int, stop: int) -> Block:
        return self._block(self.values[start:stop], slice(start, stop))

    def take(self, indices: Array) -> Block:
        quick = isinstance(self.values, np.ndarray) and self.values.flags.c_contiguous
        return self._block(self.values.take(indices, 0) if quick else self.values[indices], indices)

    def __sizeof__(self) -> int:
        """Dask reads this to decide what to spill to disk, and what is too large to move."""
        return object.__sizeof__(self) + sum(
            getattr(part, "nbytes", 0) for part in (self.values, self.weights)
        )

    def _block(self, values: Any, rows: slice | Array) -> Block:
        dense = values if isinstance(values, np.ndarray) else values.toarray()
        return Block(
            np.ascontiguousarray(dense, self._dtype), None if self.weights is None else self.weights[rows]
        )


class Reweighted(Source):
    """A source whose weights are multiplied by ``factors(row numbers)``, which must pickle."""

    def __init__(self, whole: Source, factors: Callable[[Array], Array], first: int = 0) -> None:
        self.whole = whole
        self.factors = factors
        self.first = first
        self.n_rows = whole.n_rows
        self.n_features = whole.n_features

    def rows(self, start: int, stop: int) -> Block:
        return self.weighted(self.whole.rows(start, stop), np.arange(start, stop))

    def take(self, indices: Array) -> Block:
        return self.weighted(self.whole.take(indices), indices)

    def reduce(self, work: Callable[[Source, int], T], combine: Callable[[list[T]], T]) -> T:
        if not self.is_spread:
            return work(self, 0)
        return self.whole.reduce(partial(_on_reweighted, work, self.factors), combine)

    @property
    def is_spread(self) -> bool:
        return self.whole.is_spread

    def anchor_parts(self) -> None:
        self.whole.anchor_parts()

    def weighted(self, block: Block, indices: Array) -> Block:
        """The `block` of the whole source's rows at `indices`, with this one's weights."""
        factors = self.factors(indices + self.first).astype(np.float64)
        return Block(block.values, factors if block.weights is None else factors * block.weights)


def _on_reweighted(
    work: Callable[[Source, int], T], factors: Callable[[Array], Array], part: Source, first: int
) -> T:
    return work(Reweighted(part, factors, first), first)


def check_weights(name: str, weights: Any, count: int) -> None:
    """Refuse a NumPy or Dask array unless it holds `count` finite weights, none negative and not all zero."""
    if weights.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), not {weights.shape}.")
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise ValueError(f"{name} must be finite and not negative.")
    if not weights.any():
        raise ValueError(f"{name} must have at least one weight that is not zero.")
