"""What there is to tell about new rows that a model has scored."""

from typing import TYPE_CHECKING

import numpy as np

import somscape
from somscape.wording import count, quote

if TYPE_CHECKING:
    from somscape.lab import Predicted
    from somscape.segments import Scored
    from somscape.text import Placed


def describe_rows(result: "Scored | Placed | Predicted") -> list[str]:
    """The result of a model's `apply`, as lines to print."""
    if isinstance(result, somscape.segments.Scored):
        return _segment_lines(result)
    if isinstance(result, somscape.text.Placed):
        return _document_lines(result)
    return _prediction_lines(result)


def _segment_lines(scored: "Scored") -> list[str]:
    drift = scored.drift
    unplaced = int(np.count_nonzero(scored.units < 0))
    lines = [
        f"{segment.number:>2}  {segment.name}: {now:.1%} now, {before:.1%} before"
        for segment, now, before in zip(scored.segments, drift.shares, drift.shares_before, strict=True)
    ]
    mix = "has drifted" if drift.mix_drifted else "shows no clear drift"
    fit = "has drifted" if drift.fit_drifted else "shows no clear drift"
    lines += [
        f"The mix of segments {mix}: it moved by {drift.shift:.1%} of the rows.",
        f"The fit {fit}: rows lie {drift.fit:.2f} times as far from the map as expected.",
        f"Far from the map: {count(int(scored.far.sum()), 'row')} of {len(scored.far):,}.",
    ]
    lines += [
        f"Unseen categories in {quote(name)}: {count(n, 'cell')}." for name, n in scored.unseen.items() if n
    ]
    lines += [f"No values, and so no segment: {count(unplaced, 'row')}."] * bool(unplaced)
    return [*scored.table.notes, *lines]


def _document_lines(placed: "Placed") -> list[str]:
    documents = placed.documents
    n_placed = np.count_nonzero(documents.by_entry(placed.units) >= 0)
    return [f"Placed {n_placed:,} of {len(documents.entries):,} documents.", *documents.notes(placed.units)]


def _prediction_lines(predicted: "Predicted") -> list[str]:
    table = predicted.table
    target = predicted.target
    empty = int(np.isnan(predicted.values).sum())
    lines: list[str] = [*table.notes]
    lines += [
        f"{name}: {count(n, 'cell')} of a new level, read as missing." for name, n in table.unseen.items()
    ]
    lines += [f"Predicted {target.name} for {count(table.n_rows - empty, 'row')}."]
    lines += [f"No values, and so no prediction: {count(empty, 'row')}."] * bool(empty)
    if predicted.n_known:
        shown = "{} {:.1%}" if target.classes else "{} {:.4g}"
        measures = ", ".join(map(shown.format, target.measures, predicted.scores))
        lines += [f"On the {count(predicted.n_known, 'row')} where {target.name} is known: {measures}."]
    return lines
