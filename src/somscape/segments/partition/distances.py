"""Distances between many points, in a map's metric."""

from collections.abc import Callable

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
    return distances_to(second, metric)(first)


def distances_to(points: Array, metric: str = "euclidean") -> Callable[[Array], Array]:
    """`squared_distances` to the same points, for many calls."""
    if metric != "euclidean":
        return lambda first: np.asarray(cdist(first, points, metric) ** 2, first.dtype)
    # With the squared lengths as further coordinates, one product gives the distances.
    right = np.vstack([-2 * points.T, np.ones(len(points), points.dtype), np.vecdot(points, points)])

    def measure(first: Array) -> Array:
        squared = np.column_stack([first, np.vecdot(first, first), np.ones(len(first), first.dtype)]) @ right
        return np.asarray(np.abs(squared, out=squared))  # Only rounding makes one negative.

    return measure
