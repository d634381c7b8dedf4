"""What there is to tell about new rows that a model has scored."""

from typing import TYPE_CHECKING

import numpy as np

import somscape
from somscape.reports.changes import change_lines, share_lines
from somscape.wording import count

if TYPE_CHECKING:
    from somscape.lab import Predicted
    from somscape.segments import Scored
    from somscape.text import Placed


def describe_rows(result: "Scored | Placed | Predicted", outcomes: bool = False) -> list[str]:
    """The result of a model's `apply`, as lines to print. Telling of segments' `outcomes` takes another reading."""
    if isinstance(result, somscape.segments.Scored):
        return [*result.table.notes, *share_lines(result), *change_lines(result, outcomes)]
    if isinstance(result, somscape.text.Placed):
        return _document_lines(result)
    return _prediction_lines(result)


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
    lines += predicted.notes
    if predicted.n_known:
        shown = "{} {:.1%}" if target.classes else "{} {:.4g}"
        measures = ", ".join(map(shown.format, target.measures, predicted.scores))
        lines += [f"On the {count(predicted.n_known, 'row')} where {target.name} is known: {measures}."]
    return lines
