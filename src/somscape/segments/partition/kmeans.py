"""Hit-weighted k-means of a map's units."""

import numpy as np

from somscape.arrays import Array
from somscape.kernels.kmeans import move_points, spread_seeds

SEED_TRIALS = 4


def kmeans(points: Array, weights: Array, n_groups: int, starts: int = 10) -> Array:
    """Label weighted points with the best of several starts, which are the same on every call."""
    gram = gram_of(points, weights)
    squared = squared_from(gram)
    rng = np.random.default_rng(0)
    runs = []
    for _ in range(starts):
        labels = np.zeros(len(points), np.int64)
        spread_seeds(squared, weights, rng.random((n_groups, SEED_TRIALS)), np.ones(len(points)), labels)
        runs.append((_settle(gram, weights, labels, n_groups), labels))
    return max(runs, key=lambda run: round(run[0], 9))[1]


def gram_of(points: Array, weights: Array) -> Array:
    """Return the products of all pairs of points, after `standardized`."""
    points = standardized(points, weights)
    return points @ points.T.copy()


def standardized(points: Array, weights: Array) -> Array:
    """Center points, and scale them to a total variance of 1."""
    centered = points - weights @ points / weights.sum()
    variance = weights @ (centered**2).sum(axis=1) / weights.sum()
    return np.asarray(centered / np.sqrt(variance or 1.0))


def squared_from(gram: Array) -> Array:
    """Turn products into squared distances."""
    norms = gram.diagonal()
    squared = gram * -2.0
    squared += norms
    squared += norms[:, None]
    return np.maximum(squared, 0, out=squared)


def group_means(points: Array, weights: Array, labels: Array) -> tuple[Array, Array]:
    """Return each group's weighted mean and its total weight."""
    members = (labels == np.arange(labels.max() + 1)[:, None]) * weights
    mass = members.sum(axis=1)
    return members @ points / np.maximum(mass, 1e-300)[:, None], mass


def _settle(gram: Array, weights: Array, labels: Array, n_groups: int) -> float:
    dots = np.zeros((n_groups, len(labels)))
    mass = np.zeros(n_groups)
    norms = np.zeros(n_groups)
    return move_points(gram, weights / weights.sum(), labels, dots, mass, norms)
