"""Hit-weighted k-means of a map's units."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array

from somscape.arrays import Array
from somscape.kernels.kmeans import move_points, spread_seeds
from somscape.segments.partition.distances import squared_distances

SEED_TRIALS = 4


class KMeans:
    """Weighted points, ready to be divided into any number of groups. `metric` is as for `squared_distances`."""

    def __init__(self, points: Array, weights: Array, metric: str = "euclidean") -> None:
        self._weights = weights / weights.sum()
        points = standardized(points, weights)
        self._squared = squared_distances(points, points, metric)
        # k-means needs only products, and these give the same distances in any metric.
        self._gram = self._squared * -0.5

    def labels(self, n_groups: int, starts: int = 10) -> Array:
        """The best of several starts, which are the same on every call."""
        size = len(self._weights)
        runs = []
        for draws in np.random.default_rng(0).random((starts, n_groups, SEED_TRIALS)):
            labels = np.zeros(size, np.int64)
            spread_seeds(self._squared, self._weights, draws, np.ones(size), labels)
            totals = np.zeros((n_groups, size)), np.zeros(n_groups), np.zeros(n_groups)
            runs.append((move_points(self._gram, self._weights, labels, *totals), labels))
        return max(runs, key=lambda run: round(run[0], 9))[1]


def kmeans(points: Array, weights: Array, n_groups: int, starts: int = 10) -> Array:
    """Label weighted points with `n_groups` groups."""
    return KMeans(points, weights).labels(n_groups, starts)


def standardized(points: Array, weights: Array) -> Array:
    """Center points, and scale them to a total variance of 1."""
    centered = points - weights @ points / weights.sum()
    variance = weights @ (centered**2).sum(axis=1) / weights.sum()
    return np.asarray(centered / np.sqrt(variance or 1.0))


def members(labels: Array) -> Array:
    """Return a row of zeros and ones for each group, with a one for each of its members."""
    return np.asarray(labels == np.arange(labels.max() + 1)[:, None], float)


def group_means(points: Array, weights: Array, labels: Array) -> tuple[Array, Array]:
    """Return each group's weighted mean and its total weight."""
    shares = members(labels) * weights
    mass = shares.sum(axis=1)
    return shares @ points / np.maximum(mass, 1e-300)[:, None], mass


def group_sums(values: Array, labels: Array) -> Array:
    """Return the sum of each group's rows of `values`."""
    return np.asarray(csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1))) @ values)


def node_means(rows: Array, node: Array) -> Array:
    """Return the mean of each node's rows."""
    return np.asarray(group_sums(rows, node) / np.bincount(node)[:, None])


def positions_of(labels: Array) -> list[Array]:
    """Return the positions of each group's members."""
    order = labels.argsort(kind="stable")
    return [order[start:stop] for start, stop in pairwise([0, *np.bincount(labels).cumsum().tolist()])]
