"""The page that sets new rows beside the training rows, as `web/src/changes/changes.ts` describes it."""

from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.explorer import Tiling, render_page
from somscape.explorer.payload import check_units, tiling_payload
from somscape.reports.changes import change_lines, column_summary
from somscape.reports.phrases import outcome_title
from somscape.segments import Outcome, Scored
from somscape.segments.validate.changes import ColumnChange
from somscape.spread import summed
from somscape.tables.forking import refuse_after_fork

SHOWN_COLUMNS = 60
SHOWN_LEVELS = 8
STEADYING_ROWS = 10  # Added to both counts, so that the growth of a few rows stays near 1


def changes_page(scored: Scored) -> str:
    """The changes from a model's training rows to the rows that it has scored, as one offline HTML page.

    It holds counts and means, but no rows.

    Examples
    --------
    >>> from somscape import Segmenter, penguins
    >>> page = changes_page(Segmenter().fit(penguins()).apply(penguins().head(100)))
    """
    refuse_after_fork()
    seg = scored.model
    check_units(len(seg.hits_))
    size = len(seg.hits_) + 1
    weights = scored.table.row_weights
    hits = summed(lambda units: np.bincount(units + 1, weights, size), scored.units)[1:]
    sizes = np.bincount(seg.partition_.units, hits).round().astype(int).tolist()
    title = f"What changed in {scored.table.title}"
    headlines = change_lines(scored, outcomes=True)
    moves = scored.moves
    payload = {
        "title": title,
        "before": seg.title_,
        "now": scored.table.title,
        "headlines": headlines,
        "notes": scored.table.notes,
        "segments": [
            {"number": s.number, "name": s.name, "before": s.size, "now": sizes[s.number]}
            for s in scored.segments
        ],
        "outcomes": _outcomes(scored),
        "columns": list(map(_column, scored.changes[:SHOWN_COLUMNS])),
        "n_columns": len(scored.changes),
        "map": _map(scored, hits),
        "moves": moves and {"key": moves.key, "counts": moves.counts.tolist()},
    }
    return render_page("changes", title, payload, summary=headlines)


def _outcomes(scored: Scored) -> list[dict[str, Any]]:
    def estimates(outcomes: list[Outcome]) -> list[dict[str, float]]:
        return [{"value": each.value, "low": each.low, "high": each.high} for each in outcomes]

    return [
        {
            "title": outcome_title(scored.model, before[0]),
            "is_share": before[0].level is not None,
            "before": estimates(before),
            "now": estimates(now),
        }
        for before, now in scored.outcomes
    ]


def _column(change: ColumnChange) -> dict[str, Any]:
    is_sequence = change.earlier.kind != "category"
    used = change.before + change.now > 0
    used[: len(change.earlier.bins)] |= is_sequence
    kept = np.flatnonzero(used)
    if not is_sequence:
        kept = kept[np.argsort(-abs(change.differences[kept]), kind="stable")][:SHOWN_LEVELS]
    rest = np.delete([change.before, change.now], kept, axis=1).sum(axis=1)
    shown = len(kept) + bool(rest.any())
    return {
        "label": change.earlier.label,
        "summary": column_summary(change),
        "shift": change.shift,
        "has_drifted": change.has_drifted,
        "sequence": is_sequence,
        "bins": [*(change.bins[place] for place in kept), "(all others)"][:shown],
        "before": np.append(change.before[kept], rest[0])[:shown].tolist(),
        "now": np.append(change.now[kept], rest[1])[:shown].tolist(),
    }


def _map(scored: Scored, hits: Array) -> dict[str, Any]:
    seg = scored.model
    geometry = seg.map_.geometry_
    tiling = Tiling.of(geometry)
    neighbors = geometry.adjacency()
    rows = min(hits.sum(), seg.hits_.sum())  # Chance is that of the smaller table.
    before, now = ((each + neighbors @ each) * rows / max(each.sum(), 1) for each in (seg.hits_, hits))
    return {
        "tiling": tiling_payload(tiling),
        "units": seg.partition_.units,
        "anchors": tiling.anchors(seg.partition_.units).tolist(),
        "before": seg.hits_,
        "now": hits,
        "growth": (now + STEADYING_ROWS) / (before + STEADYING_ROWS),
    }
