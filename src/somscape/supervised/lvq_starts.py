"""Where LVQ's prototypes start."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from somscape.arrays import Array

NEIGHBORS = 5
SCREENING_ROWS = 4000


def apportion(total: int, sizes: Array, proportional: bool) -> Array:
    """Share `total` prototypes among classes of the given sizes: at least one each, at most one a row."""
    most = np.minimum(sizes, total)
    claims = np.concatenate(
        [np.arange(n) / (size if proportional else 1) for n, size in zip(most, sizes, strict=True)]
    )
    owners = np.repeat(np.arange(len(sizes)), most)
    return np.bincount(owners[np.argsort(claims, kind="stable")[:total]], minlength=len(sizes))


def typical_rows(Z: Array, y: Array, counts: Array, rng: np.random.Generator) -> Array:
    """Pick `counts` rows of each class, first those that their nearest neighbors classify correctly.

    `Z` has no missing values. The row numbers come back grouped by class.
    """
    order = rng.permutation(len(Z))
    groups = [order[y[order] == label][: 3 * count + 10] for label, count in enumerate(counts)]
    candidates = np.concatenate(groups)
    typical = np.zeros(len(Z), bool)
    typical[candidates] = _voted(Z, y, candidates, order[:SCREENING_ROWS]) == y[candidates]
    ranked = (rows[np.argsort(~typical[rows], kind="stable")] for rows in groups)
    return np.concatenate([np.resize(rows, count) for rows, count in zip(ranked, counts, strict=True)])


def _voted(Z: Array, y: Array, rows: Array, voters: Array) -> Array:
    """The commonest class among each row's nearest voters other than itself."""
    search = NearestNeighbors(n_neighbors=min(NEIGHBORS + 1, len(voters)), algorithm="brute").fit(Z[voters])
    near = voters[search.kneighbors(Z[rows], return_distance=False)]
    votes = np.zeros((len(rows), y.max() + 1))
    np.add.at(votes, (np.arange(len(rows))[:, None], y[near]), near != rows[:, None])
    return np.asarray(votes.argmax(axis=1))
