"""One row against every unit, in float64, with the units across the lanes.

This is the search of the sequential learners, and the last word on a near tie. Units are kept packed as
(blocks, features, `WIDTH`): component `k` of unit `j` is ``units[j // WIDTH, k, j % WIDTH]``. A *score* is the
distance over the row's present values, but squared for the Euclidean metric.
"""

import numpy as np

from somscape.arrays import Array
from somscape.kernels.compile import helper
from somscape.kernels.lanes import (
    WIDE_DOUBLES,
    absolute,
    aligned,
    filled,
    fma,
    least,
    load,
    maximum,
    minimum,
    store,
    where_less,
)

WIDTH = WIDE_DOUBLES
EUCLIDEAN, CITYBLOCK, CHEBYSHEV, COSINE = range(4)
LANE_NUMBERS = np.arange(WIDTH, dtype=np.float64)


def pack(codebook: Array, capacity: int = 0) -> Array:
    """Pack a (units, features) codebook, with room for `capacity` units."""
    count, features = codebook.shape
    units = aligned((-(-max(count, capacity) // WIDTH), features, WIDTH), np.float64)
    whole, rest = divmod(count, WIDTH)
    units[:whole] = codebook[: whole * WIDTH].reshape(whole, WIDTH, features).transpose(0, 2, 1)
    if rest:
        units[whole, :, :rest] = codebook[whole * WIDTH :].T
    return units


def unpack(units: Array, count: int) -> Array:
    """The first `count` units as a new (units, features) codebook."""
    return np.array(units.transpose(0, 2, 1).reshape(-1, units.shape[1])[:count], order="C")


@helper
def new_scores(units: Array) -> Array:
    """Room for one score for each unit."""
    return np.zeros(len(units) * WIDTH)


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
def score(units: Array, count: int, row: Array, weights: Array, metric: int, scores: Array) -> None:
    """Like `score_euclidean`, for any metric and with a weight for each column."""
    if metric == COSINE:
        _score_cosine(units, count, row, weights, scores)
        return
    for block in range((count + WIDTH - 1) // WIDTH):
        result = filled(load(scores, 0), 0.0)
        for k in range(len(row)):
            if row[k] == row[k]:
                gap = load(units, (block * len(row) + k) * WIDTH) - row[k]
                if metric == EUCLIDEAN:
                    result = fma(gap * weights[k], gap, result)
                elif metric == CITYBLOCK:
                    result = fma(absolute(gap), weights[k], result)
                else:
                    result = maximum(result, absolute(gap) * weights[k])
        store(scores, block * WIDTH, result)


@helper
def _score_cosine(units: Array, count: int, row: Array, weights: Array, scores: Array) -> None:
    lengths = np.empty(WIDTH)
    for start in range(0, count, WIDTH):
        product = length = filled(load(scores, 0), 0.0)
        own = 0.0
        for k in range(len(row)):
            if row[k] == row[k]:
                unit = load(units, start * len(row) + k * WIDTH)
                product = fma(unit, weights[k] * row[k], product)
                length = fma(unit * weights[k], unit, length)
                own += weights[k] * row[k] * row[k]
        store(scores, start, product)
        store(lengths, 0, length)
        for lane in range(WIDTH):
            scores[start + lane] = cosine_distance(scores[start + lane], own, lengths[lane])


@helper
def cosine_distance(product: float, squares: float, other_squares: float) -> float:
    """One minus the cosine; a zero vector is at right angles to everything."""
    norm = np.sqrt(squares) * np.sqrt(other_squares)
    return 1.0 if norm == 0 else max(1.0 - product / norm, 0.0)


@helper
def lowest(scores: Array, count: int) -> int:
    """The unit with the least score among the first `count`; the lowest index on a tie."""
    numbers = load(LANE_NUMBERS, 0)
    best, unit = filled(numbers, np.inf), filled(numbers, 0.0)
    for start in range(0, count, WIDTH):
        value = where_less(numbers, count, load(scores, start), np.inf)
        unit = where_less(value, best, numbers, unit)
        best = minimum(value, best)
        numbers = numbers + WIDTH
    return int(least(where_less(filled(best, least(best)), best, np.inf, unit)))


@helper
def two_lowest(scores: Array, count: int) -> tuple[int, int]:
    """The winner and the runner-up, which is the winner again if there is one unit."""
    first = lowest(scores, count)
    kept, scores[first] = scores[first], np.inf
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
    block, lane = unit // WIDTH, unit % WIDTH
    for k in range(len(row)):
        if row[k] == row[k]:
            units[block, k, lane] += rate * (row[k] - units[block, k, lane])
