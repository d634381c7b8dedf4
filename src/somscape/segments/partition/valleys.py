"""The default partition: along the gaps in the data where there are some, and compact groups elsewhere."""

from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components

from somscape.arrays import Array
from somscape.segments.partition.graph import FlowGraph
from somscape.segments.partition.kmeans import group_means, kmeans, standardized
from somscape.segments.partition.nodes import Nodes, nearest

GAP = 0.5  # A boundary is a gap if it carries under this share of the flow through the groups beside it
MOST_NATURAL = 20
FAR = 3.0  # A speck is this many times more remote than the spacing that nine rows in ten stay within
FEW_GROUPS = 3
REFINEMENTS = 2
COMPONENTS = 30
SHRINKAGE = 0.1


class Valleys:
    """Partitions of nodes by the flow of rows between them.

    Specks, which are a few rows far from all others, take no part and join the nearest group. They get
    groups of their own only when that makes just the number asked for.

    Parameters
    ----------
    nodes : Nodes
    rows : ndarray of shape (rows, features)
        A sample with no missing values.
    """

    def __init__(self, nodes: Nodes, rows: Array) -> None:
        self.nodes = nodes
        self.rows = rows
        self._specks = _specks(nodes)
        self._core = Nodes.pooled(nodes.points, nodes.hits * (self._specks < 0), len(nodes))
        self._cuts: dict[int, Array | None] = {}

    def natural_numbers(self) -> list[int]:
        """The numbers of groups into which gaps alone part the nodes."""
        return [k for k in range(2, MOST_NATURAL + 1) if self._natural_cut(k) is not None]

    def is_natural(self, labels: Array) -> bool:
        """Whether every boundary of a partition of the nodes is a gap."""
        core = np.unique(labels[self._specks < 0], return_inverse=True)[1]
        return bool(core.any()) and self._graph.valley(core) < GAP

    def split(self, n_groups: int) -> Array:
        """Label the nodes with `n_groups` groups."""
        if n_groups >= len(self._core):
            return kmeans(self.nodes.points, self.nodes.hits, n_groups)
        if (cut := self._natural_cut(n_groups)) is not None:
            return cut[self._core.of_unit]
        rest = n_groups - int(self._specks.max() + 1)
        if rest < n_groups and (cut := self._natural_cut(rest)) is not None:
            return np.where(self._specks < 0, cut[self._core.of_unit], rest + self._specks)
        return self._blend(n_groups)[self._core.of_unit]

    @cached_property
    def _graph(self) -> FlowGraph:
        return FlowGraph(self._core, self.rows)

    def _natural_cut(self, n_groups: int) -> Array | None:
        if n_groups not in self._cuts and 2 <= n_groups <= min(MOST_NATURAL, len(self._core) // 3):
            cut = self._graph.cut(n_groups)
            self._cuts[n_groups] = cut if self._graph.valley(cut) < GAP else None
        return self._cuts.get(n_groups)

    def _blend(self, n_groups: int) -> Array:
        """k-means on the graph's embedding and the geometry, which is then measured as the groups suggest."""
        hits = self._core.hits
        weight = (
            min(1, FEW_GROUPS / n_groups) ** 0.5
        )  # The more groups, the more of the graph's modes matter.

        def group(geometry: Array, starts: int) -> Array:
            points = np.hstack([self._graph.embedding, weight * standardized(geometry, hits)])
            return kmeans(points, hits, n_groups, starts)

        labels = group(self._core.points, 10)
        for _ in range(REFINEMENTS if n_groups > 1 else 0):
            labels = group(self._discriminants(labels), 5)
        return labels

    def _discriminants(self, labels: Array) -> Array:
        """The nodes along Fisher's directions, in units of the spread within groups."""
        points, covariance = self._components
        centers, mass = group_means(points, self._core.hits, labels)
        between = (centers.T * mass) @ centers / mass.sum()
        within = covariance - between
        within += np.eye(len(within)) * (SHRINKAGE * np.trace(within) / len(within) + 1e-9)
        return np.asarray(points @ eigh(between, within)[1][:, ::-1][:, : len(centers) - 1])

    @cached_property
    def _components(self) -> tuple[Array, Array]:
        """The nodes' leading principal components, and the covariance of the rows in them."""
        points = self._core.points
        hits = self._core.hits
        centered = points - hits @ points / hits.sum()
        axes = np.linalg.svd(centered * np.sqrt(hits)[:, None], full_matrices=False)[2][:COMPONENTS].T
        rows = self.rows[:: 1 + len(self.rows) // 5000] @ axes
        projected = points @ axes
        offsets = rows - projected[nearest(rows, projected)]
        centered = centered @ axes
        covariance = (centered.T * hits) @ centered / hits.sum() + offsets.T @ offsets / len(offsets)
        scale = np.trace(covariance) or 1.0
        return centered / np.sqrt(scale), covariance / scale


def _specks(nodes: Nodes) -> Array:
    """Number the specks, and give -1 to every other node."""
    specks = np.full(len(nodes), -1)
    if len(nodes) > 2:
        spacing, remoteness = np.sqrt(
            nodes.squared[np.arange(len(nodes)), [nodes.by_distance[:, 1], nodes.reach]]
        )
        usual = np.quantile(np.maximum(spacing, remoteness), 0.9, weights=nodes.hits, method="inverted_cdf")
        far = np.flatnonzero(remoteness > FAR * usual)
        specks[far] = connected_components(nodes.squared[np.ix_(far, far)] <= (FAR * usual) ** 2)[1]
    return specks
