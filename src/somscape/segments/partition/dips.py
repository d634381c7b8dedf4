"""Dips between two convex groups, along the direction that parts them best.

In many dimensions a ball sees next to nothing of a valley, but a projection loses none of it.
"""

import numpy as np

from somscape.arrays import Array
from somscape.segments.partition.graph import Graph
from somscape.segments.partition.kmeans import members, positions_of
from somscape.segments.partition.mixture import Mixtures
from somscape.segments.partition.valleys import CLEAR, poisson_z

BINS = 24  # Between the two means, and half as many beyond each
WINDOWS = (3, 6, 12)
SHRINKAGE = 3.0  # The covariance is taken as round by this many rows for each dimension


def dips(graph: Graph, mixtures: Mixtures, labels: Array, first: Array, second: Array) -> Array:
    """For each pair of groups, the deepest dip between their means, in standard errors; and the deepest clear one.

    The result has shape (2, pairs).
    """
    sizes, means, covariances = mixtures.moments(members(labels))
    steps = means[second] - means[first]
    scatters = covariances * sizes[:, None, None]
    blur = graph.space.step_noise[: mixtures.size, : mixtures.size]
    scatters += blur * sizes[:, None, None]
    axes = _discriminants(scatters[first] + scatters[second], sizes[first] + sizes[second], steps)
    spreads = np.sqrt(abs(np.einsum("pi,ij,pj->p", axes, blur, axes)))
    noise = np.random.default_rng(0).normal(size=(len(graph.node), 1))
    offsets = np.einsum("ij,ij->i", axes, means[first])
    counts = np.zeros((len(first), 2 * BINS + 2))
    for group, own in enumerate(positions_of(labels[graph.node])):
        pairs = np.flatnonzero((first == group) | (second == group))
        along = graph.space.scores[own, : mixtures.size] @ axes[pairs].T - offsets[pairs]
        along += noise[own] * spreads[pairs]
        cells = ((along + 0.5) * BINS + 1).clip(0, 2 * BINS + 1).astype(int) + pairs * counts.shape[1]
        counts += np.bincount(cells.ravel(), minlength=counts.size).reshape(counts.shape)
    running = counts[:, :-1].cumsum(axis=1)
    return np.asarray(np.max([_deepest(running, width) for width in WINDOWS], axis=0))


def _discriminants(scatters: Array, sizes: Array, steps: Array) -> Array:
    """Fisher's directions, scaled so that each of `steps` is 1 long."""
    size = steps.shape[1]
    pull = np.minimum(SHRINKAGE * size / sizes + 0.01, 1)[:, None, None]
    spread = np.trace(scatters, axis1=1, axis2=2)[:, None, None] / size
    shrunk = (1 - pull) * scatters + (pull * abs(spread) + 1e-9) * np.eye(size)
    axes = np.linalg.solve(shrunk, steps[:, :, None])[:, :, 0]
    return np.asarray(axes / (np.einsum("ij,ij->i", axes, steps)[:, None] + 1e-30))


def _deepest(running: Array, width: int) -> Array:
    windows = running[:, width:] - running[:, :-width]
    before = np.maximum.accumulate(windows, axis=1)
    after = np.maximum.accumulate(windows[:, ::-1], axis=1)[:, ::-1]
    between = slice((BINS - width) // 2 + 2, (3 * BINS - width) // 2 - 1)
    peaks = np.minimum(before, after)
    depths = poisson_z(peaks, windows)
    return np.asarray(np.array([depths, depths * (windows < CLEAR * peaks)])[:, :, between].max(axis=2))
