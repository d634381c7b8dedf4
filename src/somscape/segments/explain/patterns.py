"""Names for segments of vectors, whose single numbers mean nothing to a reader."""

from collections.abc import Sequence

import numpy as np

from somscape.arrays import Array
from somscape.fields import Grid
from somscape.segments.findings import Fact
from somscape.tables import Encoding

LEAST_OPPOSITE = 0.5  # Of the strongest anomaly, for one of the other sign to be named too
LEAST_EVEN = 0.5  # If the weakest is as much, no place stands out.
LEAST_SHARE = 0.5


def pattern_names(encoding: Encoding, centers: Array, sizes: Array) -> list[str] | None:
    """Where each segment's mean field departs most from the overall one; None if no input has coordinates."""
    grids = encoding.grids
    if not (names := [name for name in grids if grids[name].has_places]):
        return None
    offsets = centers - sizes @ centers / sizes.sum()
    strengths = np.array([np.square(offsets[:, encoding.spans[name]]).sum(axis=1) for name in names])
    fields = [encoding.decode_column(name, centers) for name in names]
    anomalies = [each - sizes @ each / sizes.sum() for each in fields]
    found = [
        _extremes(grids[names[layer]], anomalies[layer][segment])
        for segment, layer in enumerate(strengths.argmax(axis=0))
    ]
    places = [place for place, _ in found]
    return [f"{place} ({amount})" if places.count(place) > 1 else place for place, amount in found]


def _extremes(grid: Grid, anomaly: Array) -> tuple[str, str]:
    """Where an anomaly is strongest, and how strong it is there."""
    known = anomaly[~np.isnan(anomaly)]
    anomaly = np.nan_to_num(anomaly)
    first = int(abs(anomaly).argmax())
    second = int((-np.sign(anomaly[first]) * anomaly).argmax())
    amount = f"{float(f'{anomaly[first]:.2g}'):+g} {grid.units}".strip()
    word, opposite = ("high", "low") if anomaly[first] > 0 else ("low", "high")
    if not anomaly[first]:
        return f"ordinary {grid.name}", amount
    if (known / anomaly[first]).min() >= LEAST_EVEN:
        return f"{word} {grid.name} throughout", amount
    text = f"{word} {grid.name} at {grid.label(first)}"
    if -anomaly[second] / anomaly[first] >= LEAST_OPPOSITE:
        text += f", {opposite} at {grid.label(second)}"
    return text, amount


def name_vectors(
    names: Sequence[str],
    facts: Sequence[Sequence[Fact]],
    typical: Sequence[Sequence[int]],
    patterns: Sequence[str] | None,
) -> list[str]:
    """A segment is named by its pattern; or else by the other columns, if one marks it; or by its most typical row."""
    if patterns is not None:
        return [f"{name} ({n})" if patterns.count(name) > 1 else name for n, name in enumerate(patterns)]
    return [
        name if not rows or any(fact.here >= LEAST_SHARE for fact in own) else f"like row {rows[0] + 1:,}"
        for name, own, rows in zip(names, facts, typical, strict=True)
    ]
