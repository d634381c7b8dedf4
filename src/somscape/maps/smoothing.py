"""The batch update: each unit's sums are spread over its neighborhood, one axis at a time.

The sums and the codebook may be tensors on a card. The weights along each axis are made on the host.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from somscape.arrays import Array, beside, namespace
from somscape.engines import Totals
from somscape.kernels.online import BUBBLE_EDGE
from somscape.maps.lattice import Lattice

Profile = Callable[[Array], Array]  # From distances along one axis to weights
FAINTEST = 1e-87  # Fainter weights are zero: their products would be slow and inexact subnormal numbers.
COLUMNS_AT_ONCE = 512  # A long chain must not need a units x units matrix.


def smooth(
    totals: Totals, source: Lattice, target: Lattice, radius: float, neighborhood: str, codebook: Array
) -> Array:
    """The neighborhood means on `target` of the sums on `source`. A unit that nothing reaches keeps its vector."""
    xp = namespace(codebook)
    values = xp.concatenate([totals.sums, totals.observed], 1)
    features = totals.sums.shape[1]
    if neighborhood == "bubble":
        spread = _bubble(values, source, radius)
    else:
        spread = _spread(values, source, target, [partial(_gaussian, radius=radius)] * 3)
    sums = spread[:, :features]
    weights = spread[:, features:]
    if weights.min() > 0:
        return sums / weights
    kept = codebook if source == target else interpolate(codebook, source, target)
    reached = weights > 0
    means: Array = xp.where(reached, sums / xp.where(reached, weights, 1), kept)
    return means


def interpolate(codebook: Array, source: Lattice, target: Lattice) -> Array:
    """Carry a codebook linearly onto another lattice over the same ground."""
    tents: list[Profile] = [partial(_tent, width=step) for step in source.spacing]
    xp = namespace(codebook)
    spread = _spread(xp.hstack([codebook, xp.ones_like(codebook[:, :1])]), source, target, tents)
    return spread[:, :-1] / spread[:, -1:]


def _gaussian(distances: Array, radius: float) -> Array:
    weights: Array = np.exp(distances * distances * (-0.5 / max(radius, 1e-3) ** 2))
    weights[weights < FAINTEST] = 0
    return weights


def _tent(distances: Array, width: float) -> Array:
    return np.asarray(np.maximum(1 - distances / width, 1e-12 * (distances < 2 * width)))


def _between(distances: Array, low: float, high: float) -> Array:
    return ((low <= distances) & (distances <= high)).astype(np.float64)


def _bubble(values: Array, lattice: Lattice, radius: float) -> Array:
    """A ball is not separable, but each of its lines is: add them up."""
    result: Array = namespace(values).zeros_like(values)
    heights = [np.arange(side) * step for side, step in zip(lattice.sides[:2], lattice.spacing, strict=False)]
    for z in heights[0]:
        for y in heights[1]:
            if (rest := radius**2 * BUBBLE_EDGE - z * z - y * y) >= 0:
                bands = [(z - 0.1, z + 0.1), (y - 0.1, y + 0.1), (0, rest**0.5)]
                result += _spread(
                    values, lattice, lattice, [partial(_between, low=a, high=b) for a, b in bands]
                )
    return result


def _spread(values: Array, source: Lattice, target: Lattice, profiles: list[Profile]) -> Array:
    """Weigh the source's `values` by the product of the profiles. A hexagonal lattice is two rectangular ones."""

    def weights(axis: int, ticks: Array) -> Array:
        distances = abs(ticks[:, None] - source.ticks[axis])
        period = source.periods[axis]
        if period < np.inf:
            distances = np.minimum(distances, abs(period - distances))
        return beside(values, profiles[axis](distances))

    xp = namespace(values)
    device = values.device
    layers, rows, columns = target.sides
    grid = values.reshape(*source.sides, -1)
    if layers > 1:
        grid = xp.tensordot(weights(0, target.ticks[0]), grid, 1)
    down = weights(1, target.ticks[1])
    result: Array = xp.empty((layers, rows, columns * values.shape[1]), dtype=values.dtype, device=device)
    across = xp.empty((layers, source.sides[1], columns, values.shape[1]), dtype=values.dtype, device=device)
    source_lines = _lines(source)
    for lines, shift in _lines(target):
        for own_lines, own_shift in source_lines:
            for start in range(0, columns, COLUMNS_AT_ONCE):
                part = slice(start, start + COLUMNS_AT_ONCE)
                along = weights(2, target.ticks[2][part] + (shift - own_shift))
                xp.matmul(along, grid[:, own_lines], out=across[:, own_lines, part])
        xp.matmul(down[lines], across.reshape(layers, source.sides[1], -1), out=result[:, lines])
    return result.reshape(target.n_units, -1)


def _lines(lattice: Lattice) -> list[tuple[slice, float]]:
    shifts = lattice.row_shifts
    return [(slice(i, None, len(shifts)), shift - shifts[-1] / 2) for i, shift in enumerate(shifts)]
