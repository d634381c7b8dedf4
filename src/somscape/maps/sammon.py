"""Sammon's mapping: places in the plane for units that have no flat lattice."""

from typing import Any

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dpotrs
from scipy.spatial.distance import cdist, pdist, squareform

from somscape.arrays import Array
from somscape.engines import ArraySource, Metric, Search
from somscape.engines.threads import one_blas_thread
from somscape.kernels.sammon import CLOSEST, place_among, stress_and_slope
from somscape.maps.parameters import check_count, check_number
from somscape.maps.starts import SampleStatistics

LANDMARKS = 1500
PLACED_AT_ONCE = 1024
FRAME_ITERATIONS = 12


def sammon(points: Any, *, start: Any = None, max_iter: int = 300, tol: float = 1e-6) -> Array:
    """Lay points out in the plane so that their distances, above all the short ones, are kept.

    Each iteration lowers ``sum (D - d)² / D`` over the pairs, where `D` is a distance between `points` and
    `d` the one in the plane. Of more than 1,500 points a fixed sample of that size is laid out, and each
    other point is then placed among those, so time and memory grow only in proportion to the points.

    Parameters
    ----------
    points : array-like of shape (points, features)
        Finite values. Equal points get the same place.
    start : array-like of shape (points, 2), default=None
        Where to begin. None is the two leading principal components.
    max_iter : int, default=300
        The most iterations.
    tol : float, default=1e-6
        Stop when an iteration lowers the stress by less than this share.

    Returns
    -------
    ndarray of shape (points, 2)
        In the units of `points`.

    References
    ----------
    J. W. Sammon, "A nonlinear mapping for data structure analysis", IEEE Transactions on Computers 18, 1969.

    Examples
    --------
    >>> places = sammon([[0, 0, 0], [3, 0, 0], [0, 0, 4]])
    >>> np.linalg.norm(places[1] - places[2]).round(6)
    np.float64(5.0)
    """
    check_count("max_iter", max_iter, 0)
    check_number("tol", tol)
    points = _finite_table("points", points)
    if start is not None and (start := _finite_table("start", start)).shape != (len(points), 2):
        raise ValueError(f"start must have shape ({len(points)}, 2), not {start.shape}.")
    points, size = _rescaled(points)
    if size == 0:
        return np.zeros((len(points), 2))
    with one_blas_thread():
        first = _principal_places(points) if start is None else start / size
        if len(points) > LANDMARKS:
            return _through_landmarks(points, first, max_iter, tol) * size
        return descend(pdist(points), first, max_iter, tol) * size


def sammon_stress(points: Any, places: Any) -> float:
    """``sum (D - d)² / D / sum D`` over the pairs of different points; 0 if every distance is kept.

    Parameters
    ----------
    points : array-like of shape (points, features)
    places : array-like of shape (points, 2)

    Examples
    --------
    >>> sammon_stress([[0.0], [2.0]], [[0.0, 0.0], [1.0, 0.0]])
    0.25
    """
    points, size = _rescaled(_finite_table("points", points))
    places = _finite_table("places", places)
    if len(places) != len(points):
        raise ValueError(f"There are {len(points)} points but {len(places)} places.")
    places = places / (size or 1)
    stress = 0.0
    total = 0.0
    for i in range(1, len(points)):
        wanted = cdist(points[[i]], points[:i])[0]
        shown = cdist(places[[i]], places[:i])[0]
        apart = wanted > 0
        stress += ((wanted - shown)[apart] ** 2 / wanted[apart]).sum()
        total += wanted.sum()
    return float(stress / total) if total else 0.0


class MovingLayout:
    """Sammon places for a codebook that keeps changing: each layout goes on a little from the last one.

    Units may come, go and be renumbered, for each starts where the unit most like it was.

    Examples
    --------
    >>> layout = MovingLayout()
    >>> layout(np.eye(3)).shape, layout(np.eye(3)[:2]).shape
    ((3, 2), (2, 2))
    """

    def __init__(self) -> None:
        self._last: tuple[Array, Array] | None = None

    def __call__(self, codebook: Array) -> Array:
        codebook = _finite_table("codebook", codebook)
        start = None if self._last is None else self._last[1][Search(self._last[0]).find(codebook).winners]
        places = sammon(codebook, start=start, max_iter=FRAME_ITERATIONS)
        self._last = codebook, places.copy()
        return places


def _finite_table(name: str, values: Any) -> Array:
    table = np.array(values, np.float64, order="C")
    if table.ndim != 2 or not table.size:
        raise ValueError(
            f"{name} must be a table with at least one row and column, not of shape {table.shape}."
        )
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        raise ValueError(f"{name} must be finite, but row {row}, column {column} holds {table[row, column]}.")
    return table


def _rescaled(points: Array) -> tuple[Array, float]:
    """The points moved near zero and divided by a size, which is 0 if they are all equal."""
    moved = points - points[0]
    size = float(abs(moved).max())
    return moved / (size or 1), size


def _principal_places(points: Array) -> Array:
    scores = SampleStatistics(ArraySource(points), Metric.euclidean(points.shape[1])).project(points)
    return np.hstack([scores[:, :2], np.zeros((len(points), 2))])[:, :2]


def descend(distances: Array, start: Array, max_iter: int, tol: float) -> Array:
    """Places for condensed `distances`, by de Leeuw's SMACOF with momentum, which is dropped when it stalls."""
    stiffness = _factored_stiffness(distances)
    best = trial = plain = np.array(start.T, order="C")
    slope = np.empty_like(best)
    lowest = np.inf
    run = 0
    for _ in range(max_iter + 1):
        stress = stress_and_slope(distances, trial, slope)
        stalled = lowest - stress <= tol * stress + 1e-20
        if stalled and run > 1:
            trial = plain
            run = 0
            continue
        best = trial if stress < lowest else best
        if stalled:
            break
        previous = plain
        plain = trial - dpotrs(stiffness, slope.T)[0].T
        trial = plain + (plain - previous) * (run / (run + 2))
        lowest = stress
        run += 1
    return best.T[_first_copies(distances)]


def _factored_stiffness(distances: Array) -> Array:
    """The Cholesky factor of the weights' Laplacian, plus the constant that pins the layout's center."""
    laplacian = squareform(-1 / np.maximum(distances, CLOSEST), checks=False)
    np.fill_diagonal(laplacian, -laplacian.sum(1))
    laplacian += 1 / max(distances.max(initial=0), CLOSEST)
    factor: Array = cholesky(laplacian.T, overwrite_a=True, check_finite=False)
    return factor


def _first_copies(distances: Array) -> Array:
    """For each point, the first one that equals it."""
    first: Array = squareform(distances > 0, checks=False).argmin(1)
    return first


def _through_landmarks(points: Array, start: Array, max_iter: int, tol: float) -> Array:
    distinct, first, copies = np.unique(points, axis=0, return_index=True, return_inverse=True)
    order = np.random.default_rng(0).permutation(len(distinct))
    chosen = order[:LANDMARKS]
    places = start[first]
    landmarks = distinct[chosen]
    before = places[chosen]
    places[chosen] = after = descend(pdist(landmarks), before, max_iter, tol)
    for at in range(LANDMARKS, len(order) if max_iter else 0, PLACED_AT_ONCE):
        others = order[at : at + PLACED_AT_ONCE]
        distances = cdist(distinct[others], landmarks)
        moved = places[others] + (after - before)[distances.argmin(1)]
        place_among(distances, np.array(after.T, order="C"), moved)
        places[others] = moved
    result: Array = places[copies]
    return result
