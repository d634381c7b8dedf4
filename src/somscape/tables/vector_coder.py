"""The features of a column of vectors: one block, with one scale, so that their own geometry is kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from somscape.arrays import Array
from somscape.fields import Grid
from somscape.notes import Note
from somscape.storage import check_array, check_indices
from somscape.tables import limits
from somscape.tables.coders import Coder
from somscape.tables.formats.vector_cells import Vectors
from somscape.wording import quote

MOST_FEATURES = 1024  # Longer vectors are replaced by their leading principal components.
COMPONENTS = 128
MOST_COMPONENT_CELLS = 2**23
SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2**26
BATCH_CELLS = 2**22
LEAST_BATCH_ROWS = 128


@dataclass
class VectorCoder(Coder):
    """``(vector[points] - center) * factors``, and then perhaps its scores on `components`.

    Attributes
    ----------
    grid : Grid
        Where a vector's numbers lie.
    points : ndarray of shape (used,)
        Its positions that had a value in some row.
    center, factors : ndarray of shape (used,)
        The factors are the square roots of the points' areas.
    components : ndarray of shape (used, features) or None
    scale : float
        What divides the features, so that the block has variance 1.
    """

    grid: Grid
    points: Array
    center: Array
    factors: Array
    components: Array | None
    scale: float = 1.0

    @classmethod
    def fit(cls, name: str, vectors: Vectors, angular: bool, notes: list[Note]) -> "VectorCoder":
        """The coder of `vectors`, which adds to the `notes`. For an `angular` metric the vectors are not centered."""
        values = vectors.values
        sums, counts = _column_sums(values)
        if not len(points := np.flatnonzero(counts)):
            raise ValueError(f"Column {quote(name)} has no values.")
        means = (sums[points] / counts[points]).astype(np.float32)
        field = vectors.field
        areas = vectors.grid.areas() if field and field.area else np.ones(vectors.grid.size)
        factors = np.sqrt(areas[points]).astype(np.float32)
        coder = cls(name, [], 1.0, 1.0, vectors.grid, points, 0 * means if angular else means, factors, None)
        order = np.random.default_rng(0).permutation(values.shape[0])
        if len(points) > (limits.MAX_FEATURES if angular else MOST_FEATURES):
            most = SAMPLE_ROWS if sparse.issparse(values) else max(500, SAMPLE_CELLS // len(points))
            notes.append(coder._reduce(values[np.sort(order[: min(most, SAMPLE_ROWS)])]))
        width = len(points) if coder.components is None else coder.components.shape[1]
        coder.feature_names = [f"{name}[{place}]" for place in range(width)]
        features = coder.encode(vectors, np.sort(order[: min(SAMPLE_ROWS, 1 + BATCH_CELLS // width)]))
        variance = float(np.ma.masked_invalid(features).var(axis=0, dtype=float).filled(0).sum())
        coder.variance = 1.0 if variance else 0.0
        coder.scale = variance**0.5 or 1.0
        coder.gain = field.weights.get(name, 1) ** 0.5 if field else 1.0
        return coder

    def encode(self, vectors: Vectors, rows: Array) -> Array:
        """The features of some rows. Scores on components are costly and small, so all are kept with the vectors."""
        if self.components is None:
            features = self._in_batches(vectors.values, rows)
        else:
            if vectors.scores is None or vectors.scores[0] is not self.components:
                every = np.arange(vectors.values.shape[0])
                vectors.scores = self.components, self._in_batches(vectors.values, every)
            features = vectors.scores[1][rows]
        features *= np.float32(self.gain / self.scale)
        return features

    def _in_batches(self, values: Any, rows: Array) -> Array:
        features = np.empty((len(rows), self.width), np.float32)
        is_thin = sparse.issparse(values) and self.components is not None
        size = max(LEAST_BATCH_ROWS, BATCH_CELLS // (self.width if is_thin else self.grid.size))
        for batch in gen_batches(len(rows), size) if len(rows) else ():
            features[batch] = self._features(values[rows[batch]])
        return features

    def decode(self, features: Array) -> Array:
        """Vectors in their own units, of shape (rows, grid.size); NaN at the points that never had a value."""
        scaled = (features * self.scale / (self.gain or 1)).astype(np.float32)
        scaled = scaled if self.components is None else scaled @ self.components.T
        vectors = np.full((len(features), self.grid.size), np.nan, np.float32)
        vectors[:, self.points] = self.center + scaled / self.factors
        return vectors

    def _features(self, values: Any) -> Array:
        if self.components is None:
            return self._scaled(values.toarray() if sparse.issparse(values) else values)
        if sparse.issparse(values):
            return np.asarray(
                self._thin(values) @ self.components - (self.center * self.factors) @ self.components
            )
        scaled = self._scaled(values)
        scores: Array = scaled @ self.components
        for row in np.flatnonzero(np.isnan(scores[:, 0])):
            if not np.isnan(scaled[row]).all():  # A missing point counts as the mean.
                scores[row] = np.nan_to_num(scaled[row]) @ self.components
        return scores

    def _scaled(self, values: Array) -> Array:
        scaled: Array = (
            values if len(self.points) == self.grid.size else values[:, self.points]
        ) - self.center
        scaled *= self.factors
        return scaled

    def _thin(self, values: Any) -> Any:
        """Sparse rows are scaled but not centered, which would fill them."""
        return values[:, self.points] @ sparse.diags_array(self.factors)

    def _reduce(self, sample: Any) -> Note:
        points = (
            self._thin(sample) if sparse.issparse(sample) else np.nan_to_num(self._scaled(sample), copy=False)
        )
        size = min(COMPONENTS, max(COMPONENTS // 2, MOST_COMPONENT_CELLS // len(self.points)), *points.shape)
        _, strengths, directions = randomized_svd(points, size, n_iter=2, random_state=0)
        self.components = np.ascontiguousarray(directions.T, np.float32)
        cells: Any = points.data if sparse.issparse(points) else points.ravel()
        total = float(np.einsum("i,i->", cells, cells, dtype=float))
        kept = np.square(strengths, dtype=float).sum() / (total or 1)
        message = f"its {len(self.points):,} numbers are mapped by {size} principal components, which hold {kept:.1%}"
        return Note("principal_components", f"{message} of the variance", self.name)

    def _check_loaded(self) -> None:
        if not 0 < self.scale < np.inf:
            raise ValueError("a vector has no scale")
        check_indices("points", self.points, (None,), self.grid.size)
        check_array("center", self.center, self.points.shape, np.floating)
        check_array("factors", self.factors, self.points.shape, np.floating)
        if self.components is not None:
            check_array("components", self.components, (len(self.points), self.width), np.floating)
        elif self.width != len(self.points):
            raise ValueError("a vector does not fit its features")


def _column_sums(values: Any) -> tuple[Array, Array]:
    """The sum and the number of each column's values."""
    if sparse.issparse(values):
        if np.isnan(values.data).any():
            raise ValueError("A sparse matrix may have no missing values.")
        return values.sum(axis=0, dtype=float), np.full(values.shape[1], values.shape[0])
    sums, counts = np.zeros((2, values.shape[1]))
    for batch in gen_batches(len(values), max(1, BATCH_CELLS // values.shape[1])):
        present = ~np.isnan(values[batch])
        sums += values[batch].sum(axis=0, dtype=float, where=present)
        counts += present.sum(axis=0)
    return sums, counts
