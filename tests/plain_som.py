"""The self-organizing map as the textbook writes it, for the fast one to be compared with."""

import numpy as np


def places(shape, lattice):
    cells = np.array(list(np.ndindex(*np.atleast_1d(shape))), float)
    if lattice == "hex" and cells.shape[1] == 2:
        return np.column_stack([cells[:, 0] * 3**0.5 / 2, cells[:, 1] + 0.5 * (cells[:, 0] % 2)])
    return cells


def lattice_distances(shape, lattice="hex", wrap="none"):
    points = places(shape, lattice)
    periods = np.atleast_1d(shape).astype(float)
    if lattice == "hex" and len(periods) == 2:
        periods[0] *= 3**0.5 / 2
    periods[: {"none": len(periods), "cylinder": len(periods) - 1, "torus": 0}[wrap]] = np.inf
    gaps = abs(points[:, None] - points)
    return np.linalg.norm(np.minimum(gaps, periods - gaps), axis=2)


def distances(row, codebook, metric="euclidean", weights=None):
    row = np.asarray(row, float)
    seen = ~np.isnan(row)
    weights = np.ones(len(row)) if weights is None else np.asarray(weights, float)
    x, units, weights, scale = row[seen], codebook[:, seen], weights[seen], len(row) / seen.sum()
    if metric == "euclidean":
        return np.sqrt((units - x) ** 2 @ weights * scale)
    if metric == "cityblock":
        return abs(units - x) @ weights * scale
    if metric == "chebyshev":
        return (abs(units - x) * weights).max(1)
    if metric == "correlation":
        x = x - np.average(x, weights=weights)
        units = units - np.average(units, axis=1, weights=weights)[:, None]
    norms = np.sqrt(units**2 @ weights * (x**2 @ weights))
    return 1 - units @ (weights * x) / np.where(norms > 0, norms, 1)


def winners(rows, codebook, metric="euclidean", weights=None):
    return np.array(
        [-1 if np.isnan(x).all() else distances(x, codebook, metric, weights).argmin() for x in rows]
    )


def pull(m, radius, neighborhood):
    if radius == 0:
        return 1.0 * (m == 0)
    if neighborhood == "bubble":
        return 1.0 * (m <= radius + 1e-9)
    gaussian = np.exp(-(m**2) / (2 * radius**2))
    return gaussian if neighborhood == "gaussian" else gaussian * np.maximum(1 - m**2 / radius**2, -0.05)


def batch(
    rows, codebook, m, radii, neighborhood="gaussian", metric="euclidean", weights=None, row_weights=None
):
    codebook = codebook.copy()
    for radius in radii:
        h = pull(m, radius, neighborhood)[:, winners(rows, codebook, metric, weights)]
        h = h * (1 if row_weights is None else row_weights)
        sums, counts = h @ np.nan_to_num(rows), h @ ~np.isnan(rows)
        codebook[counts > 0] = sums[counts > 0] / counts[counts > 0]
    return codebook


def online(rows, codebook, m, rates, radii, neighborhood="gaussian", metric="euclidean", weights=None):
    codebook, low, high = codebook.copy(), codebook.min(0), codebook.max(0)
    for x, rate, radius in zip(rows, rates, radii, strict=True):
        h = pull(m[distances(x, codebook, metric, weights).argmin()], radius, neighborhood)
        low, high = np.fmin(low, x), np.fmax(high, x)
        codebook = np.clip(codebook + rate * h[:, None] * np.nan_to_num(x - codebook), low, high)
    return codebook
