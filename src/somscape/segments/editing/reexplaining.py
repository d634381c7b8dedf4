"""Explaining a new division of the units from what a fitted model keeps."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from somscape.arrays import Array
from somscape.segments.editing.edits import Edits
from somscape.segments.explain.explainer import Explainer
from somscape.segments.explain.histograms import Binned, bins_of
from somscape.segments.explain.profiles import by_segment
from somscape.segments.findings import Histogram, Partition, Segment
from somscape.segments.partition.kmeans import group_means
from somscape.segments.sample import Sample
from somscape.segments.validate.stability import Stability, merged_tables, steadiness
from somscape.tables import Column

if TYPE_CHECKING:
    from somscape.segments.segmentation import Segmentation

ESTIMATED = "The precision and recall of its rule are estimates, for it was edited without its rows."


def explain_edits(seg: "Segmentation", edits: Edits) -> Partition:
    """The partition that `edits` ask for. A segment that the model already knows is told as before."""
    known = [seg.partition_, *seg.found_.values()]
    partition = next((each for each in known if np.array_equal(each.units, edits.units)), None)
    partition = partition or _explain(seg, edits.units)
    segments = []
    for segment in partition.segments:
        inside = edits.units == segment.number
        twins = [twin for each in known if (twin := _twin(each, inside))]
        name = edits.names.get(segment.number) or next((t.name for t in twins if not t.named), None)
        told = twins[0] if twins else segment
        segments.append(
            replace(
                told, number=segment.number, name=name or segment.name, named=segment.number in edits.names
            )
        )
    return replace(partition, segments=with_distinct_names(segments))


def with_distinct_names(segments: list[Segment]) -> list[Segment]:
    """An automatic name that another segment has too gains its segment's number."""
    names = [segment.name for segment in segments]
    return [
        s if s.named or names.count(s.name) == 1 else replace(s, name=f"{s.name} ({s.number})")
        for s in segments
    ]


def _twin(partition: Partition, inside: Array) -> Segment | None:
    """The segment that has just these units."""
    number = partition.units[inside.argmax()]
    return partition.segments[number] if np.array_equal(partition.units == number, inside) else None


def _explain(seg: "Segmentation", units: Array) -> Partition:
    has_rows = seg.table_ is not None and set(seg.encoding_.names) <= set(seg.table_.names)
    if has_rows and seg.table_ is not None:
        sample = Sample.of(seg.encoding_.source(seg.table_), seg.map_, seg.units_)
    else:
        sample = Sample.of_units(seg.map_, seg.units_)
    inputs = {column.name: column for column in seg.reading_.columns}
    if has_rows and seg.table_ is not None and seg.encoding_.grids:  # Vectors are told by the other columns.
        inputs = {column.name: column for column in seg.table_.columns}
    rng = np.random.default_rng(0)

    def binned(histogram: Histogram) -> Binned:
        if (column := inputs.get(histogram.name)) is None:  # Only inputs go into facts and rules.
            return Binned(Column(histogram.name, histogram.kind), histogram, np.empty(0, np.uint8))
        if has_rows and seg.table_ is not None:
            return Binned(
                column, histogram, bins_of(histogram, column, seg.table_.values(column.name, sample.index))
            )
        return Binned(column, histogram, _drawn_bins(histogram.counts, sample.units, rng))

    explainer = Explainer(list(map(binned, seg.histograms_)), sample, seg.encoding_)
    partition = explainer.explain(units, _is_natural(seg, units), _stability(seg, sample, units))
    for segment in partition.segments if not has_rows else ():
        segment.warnings.append(ESTIMATED)
        segment.typical = segment.typical if len(seg.units_) else []
    return partition


def _drawn_bins(counts: Array, units: Array, rng: np.random.Generator) -> Array:
    """For rows on these units, bins drawn from each unit's own histogram."""
    ends = counts.cumsum()
    hits = counts.sum(axis=1)
    places = (hits.cumsum() - hits)[units] + rng.random(len(units)) * hits[units]
    return np.asarray(np.searchsorted(ends, places, "right") % counts.shape[1], np.uint8)


def _is_natural(seg: "Segmentation", units: Array) -> bool:
    """Whether it only joins groups that gaps part."""
    natural = (each.units for each in seg.found_.values() if each.natural)
    return any(
        len(np.unique(np.column_stack([groups, units]), axis=0)) == groups.max() + 1 for groups in natural
    )


def _stability(seg: "Segmentation", sample: Sample, units: Array) -> Stability:
    size = units.max() + 1
    nearest = seg.found_[min(seg.found_, key=lambda number: abs(number - size))]
    # The table's own variance is not kept, but its ratio to that between the found segments is.
    explained = nearest.explained * _between(sample, units) / (_between(sample, nearest.units) or np.inf)
    return Stability(min(explained, 1.0), nearest.explained_shuffled, *_steadiness(seg, units))


def _between(sample: Sample, units: Array) -> float:
    centers, sizes = group_means(sample.means, np.bincount(sample.units, minlength=len(units)), units)
    return float(sizes @ ((centers - sizes @ centers / sizes.sum()) ** 2).sum(axis=1))


def _steadiness(seg: "Segmentation", units: Array) -> tuple[float, Array]:
    """The best agreement with the resampled maps' segments: in any number, or merged as the found ones were."""
    if not seg.resamples_:
        return np.nan, np.full(units.max() + 1, np.nan)
    tables = {
        k: [by_segment(counts, units) for counts in resamples] for k, resamples in seg.resamples_.items()
    }
    merged = merged_tables(seg.resamples_[seg.n_found_], units)
    indices, overlaps = zip(*map(steadiness, [merged, *tables.values()]), strict=True)
    return max(indices), np.max(overlaps, axis=0)
