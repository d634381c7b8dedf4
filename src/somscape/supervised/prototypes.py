"""What the models with a codebook share: distances to it, a start, and the order of the rows."""

from collections.abc import Iterator
from math import isqrt

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource
from somscape.kernels import nearest, quantize
from somscape.maps import SOM
from somscape.maps.online import presentations

CACHED_CELLS = 2**16  # A slice of rows this large is still in the cache when the kernel reads it.


def squared_distances(Z: Array, codebook: Array) -> Array:
    """From each row to each unit, of shape (n_rows, n_units), over the values present, scaled up to all."""
    units = nearest.pack(codebook)
    out = np.empty((len(Z), len(units) * nearest.WIDTH))
    quantize.squared_distances(units, np.ascontiguousarray(Z), out)
    return out[:, : len(codebook)]


def map_units(Z: Array, count: int, rng: np.random.Generator) -> tuple[SOM, Array]:
    """A nearly square map of the rows, just large enough, and its `count` busiest units."""
    som = SOM((isqrt(count), -(-count // isqrt(count))), radius=(None, 0.3), random_state=rng).fit(Z)
    return som, np.argsort(-som.hits_, kind="stable")[:count]


def training_order(
    Z: Array, steps: int, n_units: int, rng: np.random.Generator, size: int | None = None
) -> Iterator[Array]:
    """Yield the numbers of `steps` rows, at most `size` at a time, in the order that a map would see them."""
    numbers = ArraySource(np.arange(len(Z), dtype=np.float64)[:, None])
    size = size or max(CACHED_CELLS // Z.shape[1], 256)
    for block in presentations(numbers, steps, rng, units=n_units * Z.shape[1]):
        rows = block.values.ravel().astype(np.int64)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
