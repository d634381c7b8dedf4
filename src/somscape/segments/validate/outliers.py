"""How far rows are from the map, and which of them are unusual."""

from dataclasses import dataclass

import numpy as np

from somscape.arrays import Array
from somscape.engines.threads import in_order
from somscape.maps import Map
from somscape.segments.findings import Unusual
from somscape.segments.partition.nodes import Nodes
from somscape.segments.sample import Sample
from somscape.storage import check_array
from somscape.storage.serialization import Record
from somscape.tables import Encoding, Table

BLOCK_CELLS = 2**19
LEAST_USUAL = 0.01  # Features have a variance near 1, and rows that repeat exactly have no distance to go by.
LEAST_LIMIT = 1.25
MOST_UNUSUAL = 50


@dataclass
class OutlierScorer(Record):
    """What counts as far from a map.

    A row's score joins its distance from its unit with that unit's distance from the bulk of the rows, so
    that a rare far group is still far when the map has given it a unit.

    Attributes
    ----------
    remoteness : ndarray of shape (units,)
    usual : float
        The median of that joint distance, which has a score of 1.
    limit : float
        The score beyond which a training row is far.
    mean : float
        The mean score of the training rows, each cut off at `limit`.
    optimism : float
        How much farther new rows are than the training rows, which the map has had the chance to fit.
    """

    remoteness: Array
    usual: float = 1.0
    limit: float = np.inf
    mean: float = 1.0
    optimism: float = 1.0

    @classmethod
    def of(
        cls, fitted: Map, nodes: Nodes, sample: Sample, distances: Array, optimism: float
    ) -> "OutlierScorer":
        remoteness = fitted.metric_.distances(nodes.points, nodes.points, nodes.reach)[nodes.of_unit]
        lengths = np.hypot(distances[sample.index], remoteness[sample.units])
        usual = max(float(np.median(lengths)), float(np.mean(lengths)) / 2, LEAST_USUAL)
        first, third, top = np.quantile(lengths / usual, [0.25, 0.75, 0.97])
        limit = float(max(third + 3 * (third - first), top, LEAST_LIMIT))
        return cls(remoteness, usual, limit, float(np.minimum(lengths / usual, limit).mean()), optimism)

    def scores(self, units: Array, distances: Array) -> Array:
        """Each row's distance in multiples of the usual one; NaN for a row with no values."""
        return np.asarray(np.hypot(distances, self.remoteness.astype(np.float32)[units]) / self.usual)

    def _check_loaded(self) -> None:
        check_array("remoteness", self.remoteness, (None,))


def row_distances(table: Table, encoding: Encoding, fitted: Map, winners: Array) -> Array:
    """Each row's distance from its unit, as float32. Far values count in full: training clips them."""
    source = encoding.source(table, clip=False)
    metric = fitted.metric_
    distances = np.empty(source.n_rows, np.float32)
    step = max(1024, BLOCK_CELLS // source.n_features)

    def measure(start: int) -> None:
        stop = min(start + step, source.n_rows)
        distances[start:stop] = metric.distances(
            source.rows(start, stop).values, fitted.codebook_, winners[start:stop]
        )

    list(in_order(measure, range(0, source.n_rows, step)))
    return distances


def farthest_rows(
    table: Table, scorer: OutlierScorer, winners: Array, distances: Array
) -> tuple[Array, Array]:
    """The positions and scores of the rows farthest beyond the limit, farthest first."""
    index = np.empty(0, np.int64)
    scores = np.empty(0)
    for span in table.spans():
        found = scorer.scores(winners[span], distances[span])
        far = np.flatnonzero(found > scorer.limit)
        index = np.r_[index, span.start + far]
        scores = np.r_[scores, found[far]]
        kept = np.argsort(-scores, kind="stable")[:MOST_UNUSUAL]
        index = index[kept]
        scores = scores[kept]
    return index, scores


def unusual_rows(
    table: Table,
    encoding: Encoding,
    sample: Sample,
    groups: Array,
    winners: Array,
    farthest: tuple[Array, Array],
) -> list[Unusual]:
    """Say in which columns each of the farthest rows differs most from its segment. `groups` is by unit."""
    index, scores = farthest
    if not len(index):
        return []
    centers = sample.centers(groups)
    offsets = np.nan_to_num(
        encoding.source(table, clip=False).take(index).values - centers[groups[winners[index]]]
    )
    by_column = np.add.reduceat(offsets**2, [span.start for span in encoding.spans.values()], axis=1)
    names = encoding.names
    found = []
    for row, score, parts in zip(index.tolist(), scores.tolist(), by_column, strict=True):
        columns = [names[c] for c in np.argsort(-parts, kind="stable")[:3] if parts[c] >= 0.4 * parts.max()]
        found.append(Unusual(row, int(winners[row]), score, columns))
    return found
