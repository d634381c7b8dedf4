"""Why a row is in its segment, and not in the next nearest."""

from dataclasses import dataclass

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource
from somscape.segments.partition.margins import runners_up
from somscape.segments.segmentation import Segmentation
from somscape.tables import Table

# Two single units also differ by chance, in columns that do not part their segments.
NEAR_SHARE = 1 / 3


@dataclass
class Reasons:
    """For some rows: what holds each in its segment.

    Attributes
    ----------
    labels, runners_up : ndarray of shape (rows,)
        Each row's segment, and the nearest other one; -1 for none.
    margins : ndarray of shape (rows,)
        From 0, on the border between the two, to 1.
    columns : list of str
    contributions : ndarray of shape (rows, columns)
        How much nearer each column puts the row to the near part of its segment than to that of the runner-up: the
        difference in squared distance, or in distance with the city block metric. A negative one speaks for the
        runner-up.
    """

    labels: Array
    runners_up: Array
    margins: Array
    columns: list[str]
    contributions: Array


def row_reasons(seg: Segmentation, table: Table, index: Array) -> Reasons:
    """The reasons for the rows of `table` at `index`. The table is read as the model's was."""
    fitted = seg.map_
    rows = seg.encoding_.source(table).take(index).values
    units = fitted.scan(ArraySource(rows), winners=True).winners
    rivals, margins = runners_up(fitted, rows, units, seg.partition_.units)
    own, other = (_terms(rows, _surroundings(seg, each), fitted.metric_.name) for each in (units, rivals))
    lead = np.nan_to_num(other - own) * fitted.metric_.weights * (rivals >= 0)[:, None]
    by_column = np.add.reduceat(lead, [span.start for span in seg.encoding_.spans.values()], axis=1)
    return Reasons(seg._labels(units), seg._labels(rivals), margins, seg.encoding_.names, by_column)


def _surroundings(seg: Segmentation, units: Array) -> Array:
    """For each of these units, the mean vector of the `NEAR_SHARE` of its segment's rows that lie nearest to it."""
    codebook = seg.map_.codebook_
    groups = seg.partition_.units
    used, places = np.unique(units, return_inverse=True)
    means = np.empty((len(used), codebook.shape[1]))
    for place, unit in enumerate(used):
        members = np.flatnonzero(groups == groups[unit])
        members = members[((codebook[members] - codebook[unit]) ** 2).sum(axis=1).argsort()]
        hits = seg.hits_[members]
        near = hits * (hits.cumsum() - hits < NEAR_SHARE * hits.sum())
        means[place] = near @ codebook[members] / near.sum()
    return means[places]


def _terms(rows: Array, vectors: Array, metric: str) -> Array:
    """Each feature's part in the distance. By angle, a vector's length does not count."""
    if metric in ("cosine", "correlation"):
        vectors = np.where(np.isnan(rows), np.nan, vectors)
        rows, vectors = (_direction(each, centered=metric == "correlation") for each in (rows, vectors))
    return np.asarray(abs(rows - vectors) ** (1 if metric == "cityblock" else 2))


def _direction(vectors: Array, centered: bool) -> Array:
    if centered:
        filled = np.maximum(np.isfinite(vectors).sum(axis=1, keepdims=True), 1)
        vectors = vectors - np.nansum(vectors, axis=1, keepdims=True) / filled
    lengths = np.sqrt(np.nansum(vectors**2, axis=1, keepdims=True))
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
