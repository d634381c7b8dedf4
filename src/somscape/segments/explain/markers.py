"""Populations of cells in a cytometrist's words: markers that are positive or negative, and their medians."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.segments.explain.profiles import by_segment
from somscape.segments.findings import Histogram, Partition
from somscape.tables.formats.raw_table import unique_names

DEEPEST_SADDLE = 0.8  # A dip that keeps more than this share of the lower peak parts no populations.
TWO_GROUPS = 0.7  # A cut through one normal hump explains 0.64 of its variance.
FEWEST_CELLS = 0.002  # The share of the cells that must lie on each side of a gate
LEADING_POSITIVES = 3
LONGEST_NAME = 6
CLEAR_SHARE = 0.7  # A marker is best for a name if so many of the cells are on one side of its gate.
NEARLY_ALL = 0.95  # A marker that so many of all cells have, as CD45 in blood, says little of a population.
CLEAR_STEP = 0.1  # As a share of a marker's range, the difference of medians that makes "hi" and "lo"


def gate(histogram: Histogram) -> float:
    """The value that parts a marker's negative cells from its positive ones."""
    assert histogram.edges is not None
    edges = histogram.edges
    counts = histogram.counts[:, :-1].sum(axis=0).astype(float)
    smooth = np.convolve(np.pad(counts, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    lower_peak = np.minimum(np.maximum.accumulate(smooth), np.maximum.accumulate(smooth[::-1])[::-1])
    below = counts.cumsum() / max(counts.sum(), 1)
    # Chance makes dips too, of about the root of the count.
    depth = (smooth + 2 * np.sqrt(smooth + 1)) / np.maximum(lower_peak, 1)
    low, middle = _quantiles(counts[None], edges, np.array([0.005, 0.5]))[0]
    noise = max(-low / 2, 0)  # Under arcsinh the noise round 0 can have two humps, and both are negative.
    depth[(np.minimum(below, 1 - below) < FEWEST_CELLS) | (edges[:-1] <= noise)] = np.inf
    if depth.min() <= DEEPEST_SADDLE:
        deepest = np.flatnonzero(depth == depth.min())
        return float(edges[deepest[len(deepest) // 2]])
    cut, explained = _best_cut(counts, edges)
    if explained >= TWO_GROUPS and cut > noise:  # Two humps that overlap
        return cut
    if low > middle / 4:  # Every cell has it.
        return float(edges[0])
    # One hump of negative cells, which reaches as far above its middle as below.
    return float(max(2 * middle - low, edges[0] + (edges[-1] - edges[0]) / 4))


def medians(histogram: Histogram, units: Array) -> Array:
    """A marker's median in each segment, interpolated within its bin."""
    assert histogram.edges is not None
    return _quantiles(by_segment(histogram.counts[:, :-1], units), histogram.edges, np.array([0.5]))[:, 0]


def median_table(markers: Sequence[Histogram], partition: Partition) -> pl.DataFrame:
    """A row for each segment, and a column for each marker's medians."""
    segments = partition.segments
    names = unique_names(["segment", "segment_name", *(histogram.name for histogram in markers)])
    values = (medians(histogram, partition.units).round(2) for histogram in markers)
    columns = [[s.number for s in segments], [s.name for s in segments], *values]
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def population_names(markers: Sequence[Histogram], units: Array) -> list[str]:
    """A name for each segment, such as "CD3+ CD4+ CD8-": markers that it has, and that tell it from others."""
    shares = np.column_stack([_positive_shares(histogram, units) for histogram in markers])
    sizes = by_segment(markers[0].counts.sum(axis=1), units)
    overall = sizes @ shares / sizes.sum()
    middles = np.column_stack([medians(histogram, units) for histogram in markers])
    # The broadest lineage leads, as it does in gating: CD3 before CD4.
    order = np.argsort(-overall, kind="stable").tolist()
    signs = []
    for segment, own in enumerate(shares):
        telling = _telling_markers(shares, segment, overall)
        signs.append({m: "+" for m in order if m in telling and own[m] >= 0.5})
        signs[-1] |= {m: "-" for m in order if m in telling and own[m] < 0.5}
    spans = np.array([np.ptp(np.asarray(histogram.edges)) or 1 for histogram in markers])
    _grade_twins(signs, np.where(shares >= 0.5, middles / spans, np.nan))
    names = [" ".join(markers[m].label + sign for m, sign in own.items()) or "mixed cells" for own in signs]
    times = Counter(names)
    return [f"{name} ({number})" if times[name] > 1 else name for number, name in enumerate(names)]


def _best_cut(counts: Array, edges: Array) -> tuple[float, float]:
    """Otsu's threshold, and the share of the variance that it explains."""
    centers = (edges[1:] + edges[:-1]) / 2
    shares = counts / max(counts.sum(), 1)
    offsets = centers - shares @ centers
    below = shares.cumsum()
    between = (shares * offsets).cumsum() ** 2 / np.maximum(below * (1 - below), 1e-12)
    return float(edges[between.argmax() + 1]), float(between.max() / max(shares @ offsets**2, 1e-12))


def _quantiles(counts: Array, edges: Array, levels: Array) -> Array:
    """Of each row of `counts`, in an array of shape (rows, levels); NaN for a row that is empty."""
    running = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    return np.array(
        [np.interp(levels * row[-1], row, edges) if row[-1] else levels * np.nan for row in running]
    )


def _positive_shares(histogram: Histogram, units: Array) -> Array:
    assert histogram.edges is not None
    counts = by_segment(histogram.counts[:, :-1], units)
    return np.asarray(
        counts[:, histogram.edges[:-1] >= gate(histogram)].sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
    )


def _telling_markers(shares: Array, segment: int, overall: Array) -> list[int]:
    """A segment's rarest positive markers; then those that rule out the most other segments; and one that it lacks."""
    own = shares[segment]
    is_clear = np.maximum(own, 1 - own) >= CLEAR_SHARE
    differs = (shares >= 0.5) != (own >= 0.5)  # Segments by markers
    usable = is_clear & differs.any(axis=0) if differs.any() else is_clear
    positives = np.flatnonzero(usable & (own >= 0.5) & (overall < NEARLY_ALL))
    positives = positives if len(positives) else np.flatnonzero(differs.any(axis=0) & (own >= 0.5))
    chosen: list[int] = positives[np.argsort((overall - own)[positives], kind="stable")][
        :LEADING_POSITIVES
    ].tolist()
    while len(chosen) < LONGEST_NAME:
        rivals = ~differs[:, chosen].any(axis=1)
        ruled_out = differs[rivals].sum(axis=0) * usable
        if not ruled_out.any():
            break
        chosen.append(int(np.argmax(ruled_out + overall / 2)))
    negatives = np.flatnonzero(usable & (own < 0.5))
    if len(negatives) and len(chosen) < LONGEST_NAME and all(own[chosen] >= 0.5):
        # What the nearest relatives have: the segments that share most of its markers.
        kinship = 10.0 ** (~differs[:, chosen]).sum(axis=1)
        chosen.append(int(negatives[np.argmax((kinship @ differs + overall)[negatives])]))
    return chosen


def _grade_twins(signs: list[dict[int, str]], levels: Array) -> None:
    """Where segments have the same signs, call the extremes "hi" and "lo" in the positive marker that differs most."""
    for twins in {tuple(s for s, other in enumerate(signs) if other == own) for own in signs}:
        spread = np.nan_to_num(np.ptp(levels[list(twins)], axis=0))
        if spread.max() >= CLEAR_STEP:
            marker = int(spread.argmax())
            ranked = sorted(twins, key=lambda segment: levels[segment, marker])
            signs[ranked[0]][marker] = "lo"
            signs[ranked[-1]][marker] = "hi"
