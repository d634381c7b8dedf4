"""Units for rare groups that lie far from the rest of the rows.

A few rows cannot pull a unit away from its neighbors, whose rows outnumber them, and a sample may hold none of them.
So the pass that labels the rows also notes those that are far from every unit. Where some of them lie together and
apart from all others, a unit is moved there.
"""

import numpy as np

from somscape.arrays import Array
from somscape.engines import Block, Metric, Search
from somscape.maps.starts import SampleStatistics

LEAST_ROWS = 5  # Fewer are outliers, which should stay far from their unit so that they can be found.
MOST_TRIES = 32
NEAREST_UNITS = 8  # The unit that moves is one of these, so that the map keeps its order.
TYPICAL_ROWS = 128


def far_distance(search: Search, stats: SampleStatistics) -> float:
    """Three times the usual distance to the winner, and at least a quarter of the usual distance to the mean."""
    rows = stats.rows[:TYPICAL_ROWS]
    errors = search.metric.distances(rows, search.codebook, search.find(rows).winners)
    spreads = search.metric.distances(rows, stats.mean[None], np.zeros(len(rows), np.int32))
    return max(3 * float(np.median(errors)), float(np.median(spreads)) / 4)


def with_units_moved(search: Search, hits: Array, far: Block, row_weight: float) -> Array | None:
    """The codebook with a unit at each group among the `far` rows, or None if no unit moves.

    A weight of `row_weight` counts as one row.
    """
    metric = search.metric
    weights = np.ones(len(far.values)) if far.weights is None else far.weights
    codebook = search.codebook.copy()
    winners = search.find(far.values).winners
    rows = np.where(np.isnan(far.values), codebook[winners], far.values)
    errors = metric.distances(rows, codebook, winners)
    movable = np.ones(len(codebook), bool)
    others = Search(rows, metric).find(rows, ranked=True)
    nearest = np.where(others.winners == np.arange(len(rows)), others.runners_up, others.winners)
    untried = (metric.distances(rows, rows, nearest) < errors / 2) & (weights > 0)
    for _ in range(MOST_TRIES):
        if not untried.any():
            break
        seed = np.argmax(errors * untried)
        close = _distances_to(rows[seed], rows, metric) <= errors[seed] / 2
        untried &= ~close
        if weights[close].sum() < LEAST_ROWS * row_weight:
            continue
        center = np.average(rows[close], 0, weights[close])
        to_units = _distances_to(center, codebook, metric)
        size = _group_size(_distances_to(center, rows, metric), weights, to_units.min())
        gain = size * to_units.min() ** 2 * (size >= LEAST_ROWS * row_weight)
        for unit in np.argsort(to_units, kind="stable")[: NEAREST_UNITS if gain else 0]:
            if movable[unit] and _loss(unit, codebook, hits, metric) < gain / 2:
                codebook[unit] = center
                movable[unit] = False
                break
    return None if movable.all() else codebook


def _distances_to(point: Array, rows: Array, metric: Metric) -> Array:
    return metric.distances(rows, point[None], np.zeros(len(rows), np.int32))


def _group_size(distances: Array, weights: Array, to_map: float) -> float:
    """The weight of the rows round a center that is `to_map` from the units; 0 unless the space round them is clear."""
    inner = weights[distances <= 0.4 * to_map].sum()
    ring = weights[distances <= 0.7 * to_map].sum() - inner
    return float(inner) if ring <= inner / 4 else 0.0


def _loss(unit: int, codebook: Array, hits: Array, metric: Metric) -> float:
    """About what the squared error of a unit's rows would grow by, if they went to the next unit."""
    distances = _distances_to(codebook[unit], codebook, metric)
    distances[unit] = np.inf
    return float(max(hits[unit], 1e-300) * distances.min() ** 2)
