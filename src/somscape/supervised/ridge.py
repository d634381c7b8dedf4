"""Ridge regression on a design that is made one block at a time, and so never held whole."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array

PENALTIES = 10.0 ** np.arange(-10, 1, 0.5)  # Relative to the design's largest eigenvalue
CAUTION = 1.2  # Plain generalized cross-validation now and then chooses far too weak a penalty.


class Ridge(NamedTuple):
    weights: Array  # (1 + terms, outputs); the first row is the constant
    penalty: float
    error: float  # By generalized cross-validation


def fit_ridge(blocks: Iterable[tuple[Array, Array]], n_terms: int) -> Ridge:
    """Fit (design, targets) blocks, with the penalty that generalized cross-validation prefers."""
    n_rows, mean, products = _centered_products(np.hstack(block) for block in blocks)
    strengths, axes = np.linalg.eigh(products[:n_terms, :n_terms])
    strengths = np.maximum(strengths, 0)
    along = axes.T @ products[:n_terms, n_terms:]
    penalties = PENALTIES * (strengths[-1] or 1)
    inverses = 1 / (strengths + penalties[:, None])
    explained = (inverses * (2 - strengths * inverses)) @ (along**2).sum(axis=1)
    freedom = np.maximum(n_rows - CAUTION * (1 + inverses @ strengths), 1e-6)
    errors = n_rows * np.maximum(np.trace(products[n_terms:, n_terms:]) - explained, 1e-12) / freedom**2
    best = errors.argmin()
    slopes = axes @ (along * inverses[best, :, None])
    return Ridge(np.vstack([mean[n_terms:] - mean[:n_terms] @ slopes, slopes]), penalties[best], errors[best])


def _centered_products(blocks: Iterable[Array]) -> tuple[int, Array, Array]:
    """The number of rows, their mean, and the products of the centered columns."""
    n_rows = 0
    origin = np.empty(0)
    sums = np.zeros(1)
    products = np.zeros((1, 1))
    for block in blocks:
        origin = origin if n_rows else block.mean(axis=0)  # Near the mean, so that little cancels.
        block = block - origin
        n_rows = n_rows + len(block)
        sums = sums + block.sum(axis=0)
        products = products + block.T @ block
    return n_rows, origin + sums / n_rows, products - np.outer(sums, sums) / n_rows
