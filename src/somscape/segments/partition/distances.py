"""Distances between many points, in a map's metric."""

import numpy as np
from scipy.spatial.distance import cdist

from somscape.arrays import Array
from somscape.engines import Metric

ANGULAR = ("cosine", "correlation")


def as_points(rows: Array, metric: Metric) -> tuple[Array, str]:
    """The rows as points between which a plain metric ranks pairs as `metric` does, and that metric's name."""
    if metric.name == "correlation":
        rows = rows - (rows @ metric.weights / metric.weights.sum())[:, None]
    points = rows if (metric.weights == 1).all() else rows * metric.factors
    return (directions(points), "euclidean") if metric.name in ANGULAR else (points, metric.name)


def directions(vectors: Array) -> Array:
    """The vectors at length 1."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30))


def squared_distances(first: Array, second: Array, metric: str = "euclidean") -> Array:
    """The squared distance from each of the `first` points to each of the `second`, all near the origin."""
    if metric != "euclidean":
        return np.asarray(cdist(first, second, metric) ** 2, first.dtype)
    squared = (-2 * first) @ second.T
    squared += np.einsum("ij,ij->i", first, first)[:, None]
    squared += np.einsum("ij,ij->i", second, second)
    return np.asarray(np.maximum(squared, 0, out=squared))
