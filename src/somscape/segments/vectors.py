"""What a `Segmenter` can tell of segments that were formed from vectors or gridded fields."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from somscape.arrays import Array
from somscape.engines import Source
from somscape.fields import Field, FieldLayout, Timeline, is_field
from somscape.maps import Map
from somscape.segments.partition.kmeans import group_means
from somscape.segments.segmentation import Segmentation
from somscape.storage import check_array
from somscape.tables import Encoding, Table


class VectorSegmentation(Segmentation):
    """The part of a `Segmenter` that gives vectors and labels back in the form in which they came."""

    unit_means_: Array  # The mean features of each unit's rows, if some are those of vectors
    field_: FieldLayout  # Only after a fit on a field

    def mean_vectors(self, column: str, by: str = "segment") -> Array:
        """The mean of a column of vectors in each segment, or ``by="unit"``, of shape (segments or units, length)."""
        self._check_fitted()
        if column not in self.encoding_.grids or by not in ("segment", "unit"):
            raise ValueError(
                f'Name one of the vectors {list(self.encoding_.grids)}, by "segment" or by "unit".'
            )
        means = self.unit_means_
        if by == "segment":
            means = group_means(means, self.hits_, self.partition_.units)[0]
        return self.encoding_.decode_column(column, means)

    def means_like(self, X: Any, by: str = "segment") -> Any:
        """Each segment's or unit's mean field, in the form of the field `X`, with the dimension `by` for its samples.

        Examples
        --------
        >>> from somscape import Segmenter
        >>> days = np.random.default_rng(0).random((50, 4, 7))
        >>> Segmenter(3).fit(days).means_like(days).shape
        (3, 4, 7)
        """
        field = self._field(X)
        layers = [self.mean_vectors(grid.name, by) for grid in self.field_.grids]
        names = {"name": np.array([each.name for each in self.segments_])} if by == "segment" else {}
        return self.field_.like(field, layers, by, **names)

    def labels_like(self, X: Any) -> Any:
        """Each sample's segment, in the form of the field `X`: a series for days, an image for pixels."""
        field = self._field(X)
        return field.labels(self.predict(field), "segment")

    def timeline(self, X: Any = None) -> Timeline:
        """The segments' frequencies, persistence and transitions in the training field, or in the field `X`."""
        self._check_fitted()
        if X is None:
            return Timeline.of(self.labels_, self.n_segments_, getattr(self, "field_", None))
        field = self._field(X)
        return Timeline.of(self.predict(field), self.n_segments_, FieldLayout.of(field))

    def predict(self, X: Any) -> Array:
        raise NotImplementedError

    def _field(self, X: Any) -> Field:
        check_is_fitted(self)
        if not hasattr(self, "field_") or not is_field(X):
            raise ValueError("This needs a model that was fitted on a field, and a field such as that one.")
        return self.field_.field(X)

    def _keep_vectors(self, table: Table, encoding: Encoding, fitted: Map, source: Source) -> None:
        """A unit's own vector is drawn toward its neighbors', so the means of its rows are kept too."""
        for name in ("unit_means_", "field_"):
            self.__dict__.pop(name, None)
        if grids := encoding.grids:
            self.unit_means_ = fitted.scan(source, sums=True).means(fitted.codebook_).astype(np.float32)
            if field := table.vectors[next(iter(grids))].field:
                self.field_ = FieldLayout(list(grids.values()), field.samples, field.times)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if hasattr(self, "map_") and self.encoding_.grids:
            check_array(
                "unit_means_", getattr(self, "unit_means_", None), self.map_.codebook_.shape, np.floating
            )
