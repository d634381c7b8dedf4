"""One row against every unit, in float64, with the units across the lanes.

This is the search of the sequential learners, and the last word on a near tie. Units are kept packed as
(blocks, features, `WIDTH`): component `k` of unit `j` is ``units[j // WIDTH, k, j % WIDTH]``. A *score* is the
distance over the row's present values, but squared for the Euclidean metric. `pack`, `score` and
`lowest` also work in float32, with blocks twice as wide.
"""

import numpy as np

from somscape.arrays import Array
from somscape.kernels.compile import helper
from somscape.kernels.lanes import (
    WIDE_BYTES,
    WIDE_DOUBLES,
    Lanes,
    absolute,
    aligned,
    filled,
    fma,
    lane_numbers,
    least,
    load,
    maximum,
    minimum,
    store,
    where_less,
    width,
)

WIDTH = WIDE_DOUBLES
EUCLIDEAN, CITYBLOCK, CHEBYSHEV, COSINE, CORRELATION = range(5)  # Those from COSINE on measure angles.


def pack(codebook: Array, capacity: int = 0, dtype: type = np.float64) -> Array:
    """Pack a (units, features) codebook, with room for `capacity` units."""
    (count, features) = codebook.shape
    lanes = WIDE_BYTES // np.dtype(dtype).itemsize
    units = aligned((-(-max(count, capacity) // lanes), features, lanes), dtype)
    whole, rest = divmod(count, lanes)
    units[:whole] = codebook[: whole * lanes].reshape(whole, lanes, features).transpose(0, 2, 1)
    if rest:
        units[whole, :, :rest] = codebook[whole * lanes :].T
    return units


def unpack(units: Array, count: int) -> Array:
    """The first `count` units as a new (units, features) codebook."""
    return np.array(units.transpose(0, 2, 1).reshape(-1, units.shape[1])[:count], np.float64, order="C")


@helper
def new_scores(units: Array) -> Array:
    """Room for one score for each unit."""
    return np.zeros(len(units) * width(units), units.dtype)


@helper
def score_euclidean(units: Array, count: int, row: Array, scores: Array) -> None:
    """Write the squared distances from `row` to the first `count` units."""
    for block in range((count + WIDTH - 1) // WIDTH):
        score = filled(load(scores, 0), 0.0)
        for k in range(len(row)):
            if row[k] == row[k]:
                gap = load(units, (block * len(row) + k) * WIDTH) - row[k]
                score = fma(gap, gap, score)
        store(scores, block * WIDTH, score)


@helper
def score(units: Array, count: int, row: Array, weights: Array, metric: int | None, scores: Array) -> None:
    """Like `score_euclidean`, for any metric and with a weight for each column. None is the Euclidean."""
    code = EUCLIDEAN
    if metric is not None:
        code = metric
        if metric == CORRELATION:
            _score_correlation(units, count, row, weights, scores)
            return
        if metric == COSINE:
            _score_cosine(units, count, row, weights, scores)
            return
    for block in range((count + width(units) - 1) // width(units)):
        store(scores, block * width(units), score_block(units, block, row, weights, code))


@helper
def score_block(units: Array, block: int, row: Array, weights: Array, metric: int) -> Lanes:
    """The scores of one block of units, for any metric but the angular ones."""
    result = filled(load(units, 0), 0.0)
    for k in range(len(row)):
        if row[k] == row[k]:
            result = add_term(
                result, load(units, (block * len(row) + k) * width(units)) - row[k], weights[k], metric
            )
    return result


@helper
def add_term(score: Lanes, gap: Lanes, weight: float, metric: int) -> Lanes:
    """A score with one more column in it, for any metric but the angular ones."""
    if metric == EUCLIDEAN:
        return fma(gap * weight, gap, score)
    return (
        fma(absolute(gap), weight, score) if metric == CITYBLOCK else maximum(score, absolute(gap) * weight)
    )


@helper
def _score_cosine(units: Array, count: int, row: Array, weights: Array, scores: Array) -> None:
    lengths = np.empty(width(units), units.dtype)
    for start in range(0, count, width(units)):
        product = length = filled(load(scores, 0), 0.0)
        own = 0.0
        for k in range(len(row)):
            if row[k] == row[k]:
                unit = load(units, start * len(row) + k * width(units))
                product = fma(unit, weights[k] * row[k], product)
                length = fma(unit * weights[k], unit, length)
                own += weights[k] * row[k] * row[k]
        store(scores, start, product)
        store(lengths, 0, length)
        for lane in range(width(units)):
            scores[start + lane] = cosine_distance(scores[start + lane], own, lengths[lane])


@helper
def _score_correlation(units: Array, count: int, row: Array, weights: Array, scores: Array) -> None:
    """The cosine of deviations from the mean, which for a unit too is taken over the columns that the row has."""
    center, first, total = mean_of_present(row, row, weights)
    lengths = np.empty(width(units), units.dtype)
    for start in range(0, count, width(units)):
        product = length = offsets = filled(load(scores, 0), 0.0)
        base = load(units, start * len(row) + first * width(units))
        own = 0.0
        for k in range(len(row)):
            if row[k] == row[k]:
                offsets = fma(load(units, start * len(row) + k * width(units)) - base, weights[k], offsets)
        mean = fma(offsets, 1 / total, base)
        for k in range(len(row)):
            if row[k] == row[k]:
                unit = load(units, start * len(row) + k * width(units)) - mean
                product = fma(unit, weights[k] * (row[k] - center), product)
                length = fma(unit * weights[k], unit, length)
                own += weights[k] * (row[k] - center) ** 2
        store(scores, start, product)
        store(lengths, 0, length)
        for lane in range(width(units)):
            scores[start + lane] = cosine_distance(scores[start + lane], own, lengths[lane])


@helper
def mean_of_present(values: Array, row: Array, weights: Array) -> tuple[float, int, float]:
    """The weighted mean of `values` in the columns that `row` has, the first of those, and their weight.

    It is summed as offsets from that first value, so that a constant's deviations are exactly zero.
    """
    first = 0
    while first < len(row) - 1 and (row[first] != row[first] or weights[first] == 0):
        first += 1
    base = np.float64(values[first])
    offsets = 0.0
    total = 0.0
    for k in range(first, len(row)):
        if row[k] == row[k]:
            offsets += weights[k] * (values[k] - base)
            total += weights[k]
    total = total if total > 0 else 1.0
    return base + offsets / total, first, total


@helper
def cosine_distance(product: float, squares: float, other_squares: float) -> float:
    """One minus the cosine; a zero vector is at right angles to everything."""
    norm = np.sqrt(squares) * np.sqrt(other_squares)
    return 1.0 if norm == 0 else max(1.0 - product / norm, 0.0)


@helper
def lowest(scores: Array, count: int) -> int:
    """The unit with the least score among the first `count`; the lowest index on a tie."""
    numbers = lane_numbers(load(scores, 0))
    best = filled(numbers, np.inf)
    unit = filled(numbers, 0.0)
    for start in range(0, count, width(scores)):
        value = where_less(numbers, count, load(scores, start), np.inf)
        unit = where_less(value, best, numbers, unit)
        best = minimum(value, best)
        numbers = numbers + width(scores)
    return int(least(where_less(filled(best, least(best)), best, np.inf, unit)))


@helper
def two_lowest(scores: Array, count: int) -> tuple[int, int]:
    """The winner and the runner-up, which is the winner again if there is one unit."""
    first = lowest(scores, count)
    kept = scores[first]
    scores[first] = np.inf
    second = lowest(scores, count)
    scores[first] = kept
    return first, second


@helper
def count_present(row: Array) -> int:
    """The number of values that are not missing."""
    present = 0
    for k in range(len(row)):
        present += row[k] == row[k]
    return present


@helper
def distance_from_score(value: float, present: int, features: int, metric: int) -> float:
    """The distance for a score over `present` of the `features`; sums are scaled up to the full row."""
    if metric == EUCLIDEAN:
        return float(np.sqrt(value * features / present))
    return value * features / present if metric == CITYBLOCK else value


@helper
def move(units: Array, unit: int, row: Array, rate: float) -> None:
    """Move one unit by ``rate * (row - unit)``, in the columns that are present."""
    block = np.uintp(unit // WIDTH)  # Numba checks signed indices for wrapping round.
    lane = np.uintp(unit % WIDTH)
    for k in range(len(row)):
        if row[k] == row[k]:
            units[block, k, lane] += rate * (row[k] - units[block, k, lane])
