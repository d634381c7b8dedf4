"""The profiles of the segments as a workbook."""

from pathlib import Path
from typing import Any

import polars as pl

from somscape.segments import Segment, Segmenter

MOST_SHEET_ROWS = 1_048_575


def write_workbook(seg: Segmenter, profiles: pl.DataFrame, path: Path) -> None:
    """Write sheets of the segments, of their significance against the columns, and of their profiles."""
    from xlsxwriter import Workbook

    significance = {f"{each.number}: {each.name}"[:200]: each.significance.round() for each in seg.segments_}
    sheets = {
        "Segments": pl.DataFrame([_overview(segment) for segment in seg.segments_]),
        "Significance": pl.DataFrame(
            {"column": [histogram.label for histogram in seg.histograms_], **significance}
        ),
        "Profiles": profiles,
    }
    if len(sheets["Profiles"]) > MOST_SHEET_ROWS:
        raise ValueError(
            f"The profiles have more rows than a sheet holds ({MOST_SHEET_ROWS:,}). Use profiles.csv."
        )
    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(path, as_text) as book:
        for name, frame in sheets.items():
            colors: Any = {
                tuple(significance): {"type": "2_color_scale", "min_color": "#FFFFFF", "max_color": "#6BAED6"}
            }
            frame.write_excel(
                book,
                name,
                autofit=True,
                freeze_panes=(1, 1),
                dtype_formats={pl.Float64: "General"},
                conditional_formats=colors if name == "Significance" else None,
            )


def _overview(segment: Segment) -> dict[str, Any]:
    rule = segment.rule
    return {
        "segment": segment.number,
        "name": segment.name,
        "rows": segment.size,
        "share": round(segment.share, 4),
        "steadiness": round(segment.steadiness, 2),
        "facts": "; ".join(map(str, segment.facts[:3])),
        "rule": rule.text,
        "precision": round(rule.precision, 3),
        "recall": round(rule.recall, 3),
        "sql": rule.sql,
    }
