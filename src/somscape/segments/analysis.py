"""All that is worked out from a table and the map that was trained on it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from somscape.arrays import Array
from somscape.config.map_config import MapConfig, Method
from somscape.engines import ArraySource, Source
from somscape.maps import Map
from somscape.segments.explain.explainer import Explainer
from somscape.segments.explain.histograms import Binned, count_columns
from somscape.segments.findings import Partition, Unusual
from somscape.segments.partition.choice import CATEGORICAL, Choice, choose, is_trivial
from somscape.segments.partition.grouping import Grouping
from somscape.segments.partition.nodes import FEW_ROWS
from somscape.segments.sample import Sample
from somscape.segments.validate.outliers import OutlierScorer, row_distances, unusual_rows
from somscape.segments.validate.stability import Stability, resample_stability
from somscape.tables import Encoding, Table

MOST_OFFERED = 10
FEW_VALUES = 10
DENSITY_ROWS = 4_000


class Analysis:
    """The steps from a trained map to explained segments. Each is worked out once, when first needed.

    Parameters
    ----------
    table, encoding, source
        The table, how its input columns are encoded, and its encoded rows.
    fitted : Map
        Trained on `source`.
    roles : mapping
        "input", "outcome" or "context" for each column to profile.
    config : MapConfig
    """

    def __init__(
        self,
        table: Table,
        encoding: Encoding,
        source: Source,
        fitted: Map,
        roles: Mapping[str, str],
        config: MapConfig,
    ) -> None:
        self.table = table
        self.encoding = encoding
        self.map = fitted
        self.roles = roles
        self.config = config
        self.sample = Sample.of(source, fitted, fitted.labels_)
        # Categories make gaps of their own, between any two combinations, so the flow of rows says little.
        self.is_categorical = encoding.category_share >= CATEGORICAL
        method = Method("kmeans") if config.method.name == "auto" and self.is_categorical else config.method
        self.grouping = Grouping(fitted, method, fitted.hits_, self.sample.means, self.sample.rows)
        if (config.n_segments or 0) > self.grouping.most:
            raise ValueError(
                f"Too many segments: {config.n_segments} were asked for, but the rows fall on only "
                f"{self.grouping.most} of the map's units. Ask for at most {self.grouping.most}."
            )

    @cached_property
    def columns(self) -> list[Binned]:
        return count_columns(self.table, self.roles, self.map.labels_, len(self.map.hits_), self.sample)

    @cached_property
    def distances(self) -> Array:
        return row_distances(self.table, self.encoding, self.map, self.map.labels_)

    @cached_property
    def choice(self) -> Choice:
        natural = [k for k in self._splits if self._is_natural[k]] if self.is_categorical else self._natural
        natural = natural or [number for number in self._splits if self._are_heaps(number)]
        starts = [span.start for span in self.encoding.spans.values()]
        centers = {number: self.sample.centers(units) for number, units in self._splits.items()}
        trivial = [number for number in centers if is_trivial(centers[number], starts, self._is_discrete)]
        return choose(natural, self._trials[0], trivial, self.encoding.category_share)

    @property
    def n_segments(self) -> int:
        return self.config.n_segments or self.choice.number

    @cached_property
    def partitions(self) -> dict[int, Partition]:
        explainer = Explainer(self.columns, self.sample)
        return {
            number: explainer.explain(units, self._is_natural[number], self._trials[0][number])
            for number, units in self._splits.items()
            if number <= MOST_OFFERED or number == self.n_segments
        }

    @cached_property
    def outlier_scorer(self) -> OutlierScorer:
        nodes = self.grouping.valleys.nodes
        scorer = OutlierScorer.of(self.map, nodes, self.sample, self.distances, self._trials[1])
        return scorer.with_tails(self.table, self.encoding.names, self.sample.index)

    @cached_property
    def unusual(self) -> list[Unusual]:
        winners = self.map.labels_
        groups = self._splits[self.n_segments]
        return unusual_rows(
            self.table, self.encoding, self.sample, groups, winners, self.outlier_scorer, self.distances
        )

    def errors(self) -> Array:
        """The sum of the distances of each unit's rows."""
        winners = self.map.labels_
        size = len(self.map.hits_) + 1
        parts = (np.bincount(winners[span] + 1, self.distances[span], size) for span in self.table.spans())
        return sum(parts, np.zeros(size))[1:]

    def density(self) -> Array:
        """The P-matrix, from a sample, scaled to the whole table."""
        rows = self.sample.rows[:: 1 + len(self.sample.rows) // DENSITY_ROWS]
        return np.asarray(self.map.p_matrix(ArraySource(rows)) * (self.map.hits_.sum() / len(rows)))

    def resamples(self) -> dict[int, Array]:
        """For each partition, each unit's rows by their segment on the resampled maps; see `Stability`."""
        return {number: self._trials[0][number].resamples for number in self.partitions}

    @cached_property
    def _is_discrete(self) -> Array:
        columns = map(self.table.column, self.encoding.names)
        return np.array([column.has_levels or 1 < (column.distinct or 0) <= FEW_VALUES for column in columns])

    @cached_property
    def _natural(self) -> list[int]:
        found = [] if self.is_categorical else self.grouping.valleys.natural_numbers()
        return [number for number in found if number <= self.grouping.most]

    @cached_property
    def _splits(self) -> dict[int, Array]:
        """Each unit's segment, for every number of segments that may be shown or chosen."""
        numbers = {*range(2, min(MOST_OFFERED, self.grouping.most) + 1)} or {1}
        numbers |= {*(self._natural if self._is_discrete.any() else self._natural[-1:])}
        numbers |= {self.config.n_segments} if self.config.n_segments else set()
        return {number: self.grouping.split(number) for number in sorted(numbers)}

    @cached_property
    def _is_natural(self) -> dict[int, bool]:
        return {k: self._are_heaps(k) or self.grouping.is_natural(units) for k, units in self._splits.items()}

    def _are_heaps(self, number: int) -> bool:
        """Whether the table is that many rows, each repeated. No row flows within such a group."""
        hits = self.map.hits_[self.map.hits_ > 0]
        return bool(
            1 < number == len(hits) and hits.min() >= FEW_ROWS and self._trials[0][number].explained > 0.9999
        )

    @cached_property
    def _trials(self) -> tuple[dict[int, Stability], float]:
        return resample_stability(
            self.sample, self.encoding.spans.values(), self.grouping.method, self._splits
        )
