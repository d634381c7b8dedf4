"""The flow of rows between neighboring units, which thins out where the data have a gap."""

from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from somscape.arrays import Array
from somscape.segments.partition.kmeans import group_means, kmeans
from somscape.segments.partition.nodes import Nodes, ranked

LINKS = (0.6, 0.3, 0.1)  # How a row's flow from its nearest node is shared among the next three
LEAST_MEAN_WEIGHT = 0.2
LENT_TO = 4  # Each node lends one imagined row to this many nearest nodes, so that none is cut off by chance
BACKGROUND = 1e-4  # The share of affinity between all pairs, which orders the parts that no flow joins
MODES = 60
SOFTENING = 0.01  # Added to eigenvalues, so that the first modes do not drown the rest
SIGMAS = 3.0  # The allowance for chance in the count of rows at a boundary


class FlowGraph:
    """Nodes joined by the rows that lie between them.

    Parameters
    ----------
    nodes : Nodes
        At least two.
    rows : ndarray of shape (rows, features)
        A sample with no missing values.
    """

    def __init__(self, nodes: Nodes, rows: Array) -> None:
        self.nodes = nodes
        flow = _row_flow(nodes, rows)
        flow[np.arange(len(nodes))[:, None], nodes.by_distance[:, 1 : LENT_TO + 1]] += 1 / LENT_TO
        np.fill_diagonal(flow, 0)
        self.flow = flow + flow.T
        self.edges = np.nonzero(np.triu(self.flow))

    @cached_property
    def modes(self) -> tuple[Array, Array]:
        """The least eigenvalues of the graph's normalized Laplacian, and their vectors."""
        squared = self.nodes.squared
        hits = self.nodes.hits
        size = len(self.nodes)
        closeness = 1 / (1 + squared / (np.vdot(self.flow, squared) / self.flow.sum() or 1.0))
        affinity = self.flow * closeness
        background = np.outer(hits, hits) * closeness**2
        np.fill_diagonal(background, 0)
        affinity += background * (BACKGROUND * affinity.sum() / background.sum())
        scale = affinity.sum(axis=1) ** -0.5
        values, vectors = eigh(
            affinity * scale * scale[:, None], subset_by_index=[max(0, size - MODES), size - 1]
        )
        return 1 - values[::-1], vectors[:, ::-1]

    @cached_property
    def embedding(self) -> Array:
        """Unit vectors that are close for nodes between which rows flow freely."""
        values, vectors = self.modes
        return _directions(vectors / np.sqrt(values + SOFTENING))

    def cut(self, n_groups: int) -> Array:
        """The spectral partition, after each node has joined the group with which it shares most flow."""
        labels = kmeans(_directions(self.modes[1][:, :n_groups]), self.nodes.hits, n_groups, starts=3)
        for _ in range(3):
            moved = (self.flow @ np.eye(n_groups)[labels]).argmax(axis=1)
            if (moved == labels).all() or len(np.unique(moved)) < n_groups:
                break
            labels = moved
        return labels

    def valley(self, labels: Array) -> float:
        """The worst ratio of the flow across a boundary to that through the middle of the groups beside it."""
        members = np.eye(labels.max() + 1)[labels]
        across = members.T @ self.flow @ members
        through = self._flow_through(labels, members)
        ratio = (across + SIGMAS * np.sqrt(across + 1)) / (np.minimum(through, through.T) + 1e-9)
        ratio[across == 0] = 0
        np.fill_diagonal(ratio, SIGMAS / (through.max(axis=1) + 1e-9))  # Too small a group proves nothing.
        return float(ratio.max())

    def _flow_through(self, labels: Array, members: Array) -> Array:
        """For groups a and b, the mean flow over cuts through the middle half of a that face b."""
        points = self.nodes.points
        hits = self.nodes.hits
        centers, mass = group_means(points, hits, labels)
        along = points @ centers.T
        along -= along[np.arange(len(labels)), labels][:, None]
        order = np.lexsort((along.T, np.broadcast_to(labels, along.T.shape))).T
        passed = np.empty(along.shape)
        np.put_along_axis(passed, order, hits[order].cumsum(axis=0) - hits[order] / 2, axis=0)
        quantile = np.clip((passed - (mass.cumsum() - mass)[labels, None]) / mass[labels, None], 0.25, 0.75)
        i, j = (ends[labels[self.edges[0]] == labels[self.edges[1]]] for ends in self.edges)
        through = 2 * (members[i].T * self.flow[i, j]) @ abs(quantile[i] - quantile[j])
        np.fill_diagonal(through, 0)
        return np.asarray(through)


def _row_flow(nodes: Nodes, rows: Array) -> Array:
    """A row counts in full if it lies midway between two nodes, and not at all if it lies at the first."""
    near, excess = ranked(rows, nodes.points, min(len(LINKS) + 1, len(nodes)))
    pairs = near[:, :1], near[:, 1:]
    depth = excess[:, 1:] / np.maximum(nodes.squared[pairs], 1e-100)
    weights = np.maximum(1 - depth, 0) * LINKS[: depth.shape[1]]
    flow = np.zeros((len(nodes), len(nodes)))
    np.add.at(flow, pairs, weights / max(weights.sum() / len(rows), LEAST_MEAN_WEIGHT))
    return flow


def _directions(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300))
