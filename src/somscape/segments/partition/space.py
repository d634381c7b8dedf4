"""A sample of rows, made ready for the automatic grouping."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln

from somscape.arrays import Array
from somscape.engines import Metric
from somscape.segments.partition.discrete import MOST_PAIRED, Blocks, Columns, closed_up, dequantized
from somscape.segments.partition.distances import as_points, squared_distances
from somscape.segments.partition.kmeans import node_means, positions_of

COMPONENTS = 32
PROFILED_ROWS = 2000
NEIGHBORS = 10
SEARCHED_NODES = 16  # A row's neighbors are sought among the rows of this many nodes round its own
SCALE_RANK = 6  # The neighbor whose distance is a row's own scale, as in Zelnik-Manor and Perona (2004)
CATEGORICAL = 0.5  # A table is categorical if its categories carry this share of the variance
BLUR = 0.3  # The share of the variance between discrete values that a group is taken to have within
RELATED = 0.05  # For two columns, the square of their correlation
FEW_DIMENSIONS = 3
FEWEST_ROWS = 4  # That can make a group
BY_ROW = ("features", "scores", "smooth", "in_block", "log_densities")
BLOCK_CELLS = 2**20


@dataclass
class Space:
    """Rows in two forms: one in which to seek compact groups, and one in which to seek gaps.

    Attributes
    ----------
    features : ndarray of shape (rows, features)
        Centered, weighted as `Blocks.weights` says, and of total variance 1.
    scores : ndarray of shape (rows, components)
        Their leading principal components.
    blur : ndarray of shape (components, components)
        A covariance that keeps a mixture's component from shrinking onto one discrete value.
    step_noise : ndarray of shape (components, components)
        The covariance of noise that just fills the gap between any one column's levels or whole numbers.
    smooth : ndarray of shape (rows, dimensions)
        The features without the steps of whole numbers and of a few categories.
    links : sparse array of shape (rows, rows)
        Each row's likeness to its nearest neighbors in `smooth`.
    in_block : ndarray of shape (rows, features)
        Whether a cell has the value of its feature's block.
    column : ndarray of shape (features,)
    metric : str
        "euclidean", "cityblock" or "chebyshev".
    log_densities : ndarray of shape (rows,)
        In `smooth`.
    level_share : float
        The share of the variance that categories and other two-level columns carry.
    """

    features: Array
    scores: Array
    blur: Array
    step_noise: Array
    smooth: Array
    links: csr_array
    in_block: Array
    column: Array
    metric: str
    log_densities: Array
    level_share: float

    @classmethod
    def of(cls, rows: Array, node: Array, metric: Metric, columns: Columns) -> "Space":
        """Prepare complete rows. `node` numbers the part of the map in which each lies."""
        rows, name = as_points(rows, metric)
        few = _few(rows).astype(np.float64)
        blocks = Blocks.of(few, columns)
        features = _weighted(closed_up(rows, few, blocks), blocks.weights(few, columns))
        variances = features.var(axis=0)
        level_share = float(variances[blocks.is_level].sum())
        axes = _principal_axes(features)
        smooth = _smoothed(features, blocks.is_level, level_share, name)
        if name == "euclidean" and smooth.shape[1] > COMPONENTS:
            smooth = smooth @ (_principal_axes(smooth) if 0 < level_share < CATEGORICAL else axes)
        near, squared = _neighbors(smooth, node, name)
        return cls(
            features=features,
            scores=(features @ axes).astype(np.float64),
            blur=(axes.T * (BLUR * blocks.step_shares(few) * variances)) @ axes,
            step_noise=(axes.T * blocks.step_noise(_few(features))) @ axes,
            smooth=smooth,
            links=_links(near, squared),
            in_block=rows == blocks.value,
            column=blocks.column,
            metric=name,
            log_densities=_log_densities(squared, smooth.shape[1]),
            level_share=level_share,
        )

    @property
    def is_categorical(self) -> bool:
        return self.level_share >= CATEGORICAL

    @cached_property
    def has_blocks(self) -> bool:
        """Whether any value is repeated enough to mark a group."""
        return bool(self.in_block.sum(axis=0).max() >= FEWEST_ROWS)

    @cached_property
    def starts(self) -> Array:
        """The first feature of each column."""
        return np.flatnonzero(np.diff(self.column, prepend=-1))

    @cached_property
    def sides(self) -> Array:
        """How many of a column's features change when its value does."""
        return np.minimum(np.bincount(self.column), 2)

    @property
    def has_density(self) -> bool:
        """Whether `log_densities` hold for `scores` too."""
        return self.smooth.shape == self.scores.shape and not self.level_share

    def are_related(self, rows: Array) -> bool:
        """Whether the columns go together in some rows, beyond chance: whether those rows have any structure."""
        step = -(-len(self.column) // MOST_PAIRED)  # Every so many columns of a wide table stand for all.
        taken = self.column % step == 0
        few = self.features[_few(np.arange(len(self.features))[rows])][:, taken]
        if len(few) < FEWEST_ROWS:
            return False
        squares = np.atleast_2d(np.cov(few.T, dtype=np.float32)) ** 2
        same = self.column[taken, None] == self.column[taken]
        by_chance = (np.sqrt(np.outer(squares.diagonal(), squares.diagonal())) * ~same).sum() / len(few)
        return bool(step * (squares[~same].sum() - 2 * by_chance) > RELATED * squares[same].sum())

    def take(self, rows: Array) -> "Space":
        """The same for some of the rows."""
        by_row = {name: getattr(self, name)[rows] for name in BY_ROW}
        return replace(self, links=self.links[rows][:, rows], **by_row)


def _few(rows: Array) -> Array:
    return rows[:: 1 + len(rows) // PROFILED_ROWS]


def _weighted(rows: Array, weights: Array) -> Array:
    centered = rows - _few(rows).mean(axis=0, dtype=np.float64).astype(rows.dtype)
    total = np.einsum("ij,ij->j", centered, centered, dtype=np.float64) @ weights / len(rows)
    return np.asarray(centered * np.sqrt(weights / (total or 1.0)).astype(rows.dtype), np.float32)


def _principal_axes(rows: Array) -> Array:
    few = _few(rows)
    is_wide = few.shape[1] > max(len(few), COMPONENTS)
    products = (few @ few.T if is_wide else few.T @ few).astype(float)  # Both have the same variances.
    variances, axes = eigh(products, subset_by_index=[max(0, len(products) - COMPONENTS), len(products) - 1])
    kept = variances >= 1e-7 * variances[-1]
    axes = few.T @ (axes[:, kept] / np.sqrt(variances[kept].clip(1e-30))) if is_wide else axes[:, kept]
    return np.ascontiguousarray(axes[:, ::-1], np.float32)


def _smoothed(rows: Array, is_level: Array, level_share: float, metric: str) -> Array:
    """Spread whole numbers out, and let a change of level count no more than the distance between neighbors."""
    smooth = rows.copy()
    numbers = np.flatnonzero(~is_level)
    rng = np.random.default_rng(0)
    for feature in numbers if len(numbers) <= COMPONENTS else ():
        smooth[:, feature] = dequantized(rows[:, feature], rng)
    if 0 < level_share < CATEGORICAL:
        part = smooth[:, numbers]
        squared = squared_distances(part[:: 1 + len(part) // 100], part, metric)
        rank = min(NEIGHBORS, len(part) - 1)
        reach = np.median(np.partition(squared, rank, axis=1)[:, rank]) ** 0.5
        steps = 2**0.5 * np.ptp(rows[:, is_level], axis=0)
        smooth[:, is_level] *= np.minimum(1, reach / np.maximum(steps, 1e-30))
    return smooth


def _log_densities(squared: Array, dimensions: int) -> Array:
    """The log density at each row, from its distance to a neighbor (Kozachenko and Leonenko)."""
    rank = (squared.shape[1] + 1) // 2
    balls = dimensions / 2 * np.log(np.pi * squared[:, rank - 1] + 1e-12) - gammaln(dimensions / 2 + 1)
    return np.asarray(digamma(rank) - np.log(len(squared)) - balls)


def _links(near: Array, squared: Array) -> csr_array:
    scales = np.sqrt(squared[:, min(SCALE_RANK, near.shape[1] - 1)]) + 1e-6
    likeness = np.exp(-squared / (scales[:, None] * scales[near])) + 1e-6
    starts = np.arange(0, near.size + 1, near.shape[1])
    return csr_array((likeness.ravel(), near.ravel(), starts), shape=(len(near), len(near)))


def _neighbors(points: Array, node: Array, metric: str) -> tuple[Array, Array]:
    """Each row's nearest rows, and their squared distances. The map serves as the index."""
    if len(points) == 1:
        return np.zeros((1, 1), int), np.zeros((1, 1))
    count = int(np.clip(len(points) // 5, 1, NEIGHBORS))
    members = positions_of(node)
    centers = node_means(points, node).astype(np.float32)
    around = squared_distances(centers, centers, metric).argsort(axis=1)[:, :SEARCHED_NODES]
    keys = np.empty((len(points), count + 1), np.int64)
    for own, center, others in zip(members, centers, around.tolist(), strict=True):
        candidates = np.concatenate([members[other] for other in others])
        nearby = points[candidates] - center
        step = 1 + BLOCK_CELLS // len(candidates)
        for rows in (own[start : start + step] for start in range(0, len(own), step)):
            squared = squared_distances(points[rows] - center, nearby, metric)
            # Floats that are not negative sort as their bits do, so one key holds a distance and its row.
            found = squared.view(np.int32).astype(np.int64) << 32 | candidates
            keys[rows] = np.partition(found, count, axis=1)[:, : count + 1]
    keys = np.sort(keys, axis=1)[:, 1:]
    return keys & 0xFFFFFFFF, (keys >> 32).astype(np.int32).view(np.float32).astype(np.float64)
