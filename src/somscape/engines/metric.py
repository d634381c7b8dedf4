"""How far a row is from a unit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array, is_tensor
from somscape.kernels import nearest, tally

METRICS = {
    "euclidean": nearest.EUCLIDEAN,
    "cityblock": nearest.CITYBLOCK,
    "chebyshev": nearest.CHEBYSHEV,
    "cosine": nearest.COSINE,
    "correlation": nearest.CORRELATION,
}


def read_only(values: Array) -> Array:
    """Numba would compile a kernel once more for each of read-only and writable rows."""
    values = values.view()
    values.flags.writeable = False
    return values


class Metric(NamedTuple):
    """A metric's name and a weight for each column, which multiplies that column's term."""

    name: str
    weights: Array

    @classmethod
    def euclidean(cls, features: int) -> "Metric":
        return cls("euclidean", np.ones(features))

    @property
    def code(self) -> int:
        """The metric as the kernels name it."""
        return METRICS[self.name]

    @property
    def switch(self) -> int | None:
        """The `code`, but None for the Euclidean metric: kernels then compile without the others, which is quicker."""
        return None if self.name == "euclidean" else self.code

    @property
    def is_angular(self) -> bool:
        """Whether it sees only a row's direction: the cosine, and the correlation, which first takes its mean away."""
        return self.code >= nearest.COSINE

    @property
    def factors(self) -> Array:
        """What to multiply the columns by, so that the metric needs no weights."""
        factors = np.sqrt(self.weights) if self.name == "euclidean" or self.is_angular else self.weights
        return np.maximum(factors, 1e-150)  # Zero would turn an infinite cell into a missing one.

    def distances(self, rows: Array, codebook: Array, units: Array) -> Array:
        """The distance from ``rows[i]`` to ``codebook[units[i]]``; NaN where the unit is -1. Tensors give a tensor."""
        if is_tensor(rows):
            from somscape.engines import gpu

            return gpu.distances(rows, codebook, units, self)
        out = np.empty(len(rows))
        tally.measure(
            read_only(rows), units.astype(np.int32, copy=False), codebook, self.weights, self.switch, out
        )
        return out

    def each_to_all(self, rows: Array, codebook: Array) -> Iterator[Array]:
        """For each row in turn, its distances to all units."""
        units = np.arange(len(codebook), dtype=np.int32)
        for row in rows:
            yield self.distances(np.tile(row, (len(codebook), 1)), codebook, units)
