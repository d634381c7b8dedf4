"""Gaussian mixtures in which all rows of a node belong together, many at a time."""

from collections.abc import Sequence

import numpy as np

from somscape.arrays import Array
from somscape.segments.partition.graph import Graph
from somscape.segments.partition.kmeans import members
from somscape.segments.partition.space import FEW_DIMENSIONS

COMPONENTS = 12
STEPS = 8
RIDGE = 0.05  # Of the mean variance. In a few dimensions, thin groups are real and there is next to none.


class Mixtures:
    """Fits mixtures with full covariances to the leading components of a graph's rows.

    A node is known by the first two moments of its rows, so a step costs nothing for each row. Each covariance is
    drawn toward that of all groups, by as many rows as there are dimensions.
    """

    def __init__(self, graph: Graph) -> None:
        self.hits = graph.hits
        self.size = size = min(COMPONENTS, graph.scores.shape[1])
        # With a column of ones, one matrix of products holds both moments.
        rows = np.column_stack([graph.space.scores[:, :size], np.ones(len(graph.node))])
        self._upper = np.triu_indices(size + 1)
        products = np.array([rows[own].T @ rows[own] for own in graph.rows])
        self._moments = products[:, *self._upper] / graph.hits[:, None]
        ridge = rows[:, :size].var(axis=0).mean() * (RIDGE if size > FEW_DIMENSIONS + 1 else 1e-5) + 1e-12
        self._floor = graph.space.blur[:size, :size] + ridge * np.eye(size)

    def refined(self, partitions: Sequence[Array], tied: Sequence[bool]) -> list[Array]:
        """Each node's likeliest group after some steps of expectation and maximization from each partition."""
        shares, starts = _stacked(partitions)
        counts = np.diff(starts, append=len(shares))
        for _ in range(STEPS):
            logs = self._log_densities(shares, starts, np.repeat(tied, counts))
            shares = _relative(logs, np.maximum.reduceat(logs, starts), starts)
            shares /= np.add.reduceat(shares, starts).repeat(counts, axis=0)
        return [part.argmax(axis=0) for part in np.split(logs, starts[1:])]

    def likelihoods(self, partitions: Sequence[Array]) -> Array:
        """For each partition, the mean log density of a row in the mixture with one Gaussian for each group."""
        shares, starts = _stacked(partitions)
        logs = self._log_densities(shares, starts, np.zeros(len(shares), bool))
        tops = np.maximum.reduceat(logs, starts)
        sums = np.add.reduceat(_relative(logs, tops, starts), starts)
        return np.asarray(
            (tops + np.log(sums)) @ self.hits / self.hits.sum() - self.size / 2 * np.log(2 * np.pi)
        )

    def moments(self, shares: Array) -> tuple[Array, Array, Array]:
        """The sizes, means and covariances of groups, from each one's share of each node."""
        sums = np.empty((len(shares), self.size + 1, self.size + 1))
        sums[:, *self._upper] = sums[:, *self._upper[::-1]] = (shares * self.hits) @ self._moments
        sizes = sums[:, -1, -1] + 1e-9
        sums = sums / sizes[:, None, None]
        means = sums[:, -1, :-1]
        return sizes, means, sums[:, :-1, :-1] - means[:, :, None] * means[:, None, :]

    def _log_densities(self, shares: Array, starts: Array, tied: Array) -> Array:
        sizes, means, covariances = self.moments(shares)
        priors = sizes / self.hits.sum()
        pooled = np.add.reduceat(covariances * priors[:, None, None], starts)
        pooled = pooled.repeat(np.diff(starts, append=len(shares)), axis=0)
        pull = np.where(tied, 1, self.size / (self.size + sizes))[:, None, None]
        covariances += pull * (pooled - covariances) + self._floor
        forms = np.empty((len(shares), self.size + 1, self.size + 1))
        forms[:, :-1, :-1] = precisions = np.linalg.inv(covariances)
        forms[:, :-1, -1] = linear = -np.einsum("kij,kj->ki", precisions, means)
        forms[:, -1, -1] = (
            np.linalg.slogdet(covariances)[1] - 2 * np.log(priors) - (linear * means).sum(axis=1)
        )
        halves = np.where(self._upper[0] == self._upper[1], -0.5, -1.0)
        return np.asarray((forms[:, *self._upper] * halves) @ self._moments.T)


def _relative(logs: Array, tops: Array, starts: Array) -> Array:
    """Densities over the greatest in their mixture."""
    return np.asarray(np.exp((logs - tops.repeat(np.diff(starts, append=len(logs)), axis=0)).clip(-50)))


def _stacked(partitions: Sequence[Array]) -> tuple[Array, Array]:
    """A row of members for each group of each partition, and where each partition's rows start."""
    parts = list(map(members, partitions))
    return np.vstack(parts), np.cumsum([0, *map(len, parts[:-1])])
