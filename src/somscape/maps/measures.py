"""Single figures for how good a map is."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from somscape.arrays import Array
from somscape.engines import Metric, Source, Totals
from somscape.maps.geometry import Geometry
from somscape.maps.parameters import check_count

TRUSTWORTHINESS_ROWS = 2000
TWIST_UNITS = 500


def topographic_error(totals: Totals, geometry: Geometry) -> float:
    """The share of the (winner, runner-up) pairs that do not touch."""
    pairs = totals.pairs.sum()
    touching = totals.pairs.multiply(geometry.adjacency(geometry.touching) > 0).sum()
    return float(max(0.0, 1 - touching / pairs)) if pairs else 0.0


def explained_variance(source: Source, winners: Array, codebook: Array, metric: Metric) -> float:
    """One minus the squared error over the squared deviation from the mean, on the present values."""
    center = np.median(codebook, 0)
    start = 0
    residual, squares, sums, counts = np.zeros((4, source.n_features))
    for values, weights in source.blocks():
        weights = np.ones(len(values)) if weights is None else weights
        residual += weights @ np.nan_to_num(values - codebook[winners[start : start + len(values)]]) ** 2
        deviations = np.nan_to_num(values - center)
        squares += weights @ deviations**2
        sums += weights @ deviations
        counts += weights @ ~np.isnan(values)
        start += len(values)
    variance = metric.weights @ (squares - sums**2 / np.where(counts > 0, counts, 1))
    return float(1 - metric.weights @ residual / variance) if variance > 0 else 1.0


def trustworthiness(
    rows: Array, winners: Array, geometry: Geometry, metric: Metric, n_neighbors: int
) -> float:
    """Venna and Kaski's measure. Rows at the same distance on the map count in random order."""
    rows = rows[winners >= 0].astype(np.float64)
    places = geometry.positions[winners[winners >= 0]]
    n = len(rows)
    k = n_neighbors
    check_count("n_neighbors", k, 1, (n - 1) // 2)
    complete = np.where(np.isnan(rows), np.nansum(rows, 0) / np.maximum((~np.isnan(rows)).sum(0), 1), rows)
    penalty = 0
    for i, in_data in enumerate(metric.each_to_all(rows, complete)):
        offsets = abs(places - places[i])
        on_map = np.hypot(*np.minimum(offsets, geometry.periods - offsets).T)
        on_map[i] = in_data[i] = np.inf
        neighbors = np.argsort(on_map, kind="stable")[:k]
        ranks = 1 + (in_data < in_data[neighbors, None]).sum(1)
        penalty += np.maximum(ranks - k, 0).sum()
    return 1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1))


def hit_entropy(hits: Array) -> float:
    """The entropy of the hits over the greatest that it could be."""
    shares = hits[hits > 0] / hits.sum() if hits.any() else np.ones(1)
    return float(abs(shares @ np.log(shares)) / np.log(len(hits))) if len(hits) > 1 else 1.0


def is_twisted(codebook: Array, geometry: Geometry, metric: Metric) -> bool:
    """Whether, for over 2% of the units, a unit far away on the map is nearer than most of its own neighbors.

    Far is more than three edges, and more than a quarter of the way across the map.
    """
    sampled = np.unique(np.linspace(0, len(codebook) - 1, TWIST_UNITS).astype(int))
    graph = geometry.adjacency()
    crossed = 0
    for unit, distances in zip(sampled, metric.each_to_all(codebook[sampled], codebook), strict=True):
        hops = dijkstra(graph, unweighted=True, indices=unit)
        far = hops > max(3, hops[np.isfinite(hops)].max() / 4)
        if far.any() and (hops == 1).any():
            crossed += distances[far].min() < np.median(distances[hops == 1])
    return bool(crossed > 0.02 * len(sampled))
