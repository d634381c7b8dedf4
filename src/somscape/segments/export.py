"""The files that hold the results."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.maps.parameters import check_choice
from somscape.segments.findings import Segment
from somscape.segments.validate.scoring import Filler, Scored
from somscape.storage import replacing
from somscape.tables import Table, write_csv, write_rows

if TYPE_CHECKING:
    from somscape.segments.segmenter import Segmenter

REPORT_ROWS = ("sample", "all-columns", "none")
MOST_SHEET_ROWS = 1_048_575


def write_all(seg: "Segmenter", folder: Path, split: bool, workbook: bool, report_rows: str) -> None:
    """See `Segmenter.export`."""
    check_choice("report_rows", report_rows, REPORT_ROWS)
    if split and seg.table_ is None:
        raise ValueError("A loaded model holds no rows to split. Score the table with `somscape apply`.")
    folder.mkdir(parents=True, exist_ok=True)
    seg.to_html(folder / "report.html", rows=report_rows != "none", identifiers=report_rows == "all-columns")
    write_csv(_rounded(seg.profiles_), folder / "profiles.csv")
    _write_text(
        folder / "summary.json", json.dumps(seg.summary(), indent=2, ensure_ascii=False, allow_nan=False)
    )
    _write_text(folder / "settings.toml", seg.settings_text())
    seg.save(folder / "model.somscape")
    if workbook:
        write_workbook(seg, folder / "profiles.xlsx")
    _write_training_rows(seg, folder, split)


def _write_training_rows(seg: "Segmenter", folder: Path, split: bool) -> None:
    table = seg.table_
    distances = seg.distances_
    if table is not None and distances is not None:
        write_rows(
            table,
            folder / "rows.csv",
            lambda rows: _added(seg.segments_, seg.labels_[rows], seg.units_[rows], distances[rows]),
            split_by="segment" if split else None,
            split_path=lambda number: None if number < 0 else folder / f"segment-{number}.csv",
        )


def write_scored(
    table: Table, path: Path, segments: Sequence[Segment], scored: Scored, filler: Filler | None
) -> None:
    """Write new rows with their segments, and whether each is far from the map."""

    def added(rows: slice) -> dict[str, Array | pl.Series]:
        columns = _added(segments, scored.labels[rows], scored.units[rows], scored.distances[rows])
        return columns | {"far": scored.far[rows]}

    write_rows(table, path, added, fill=filler.values if filler else None)


def summary(seg: "Segmenter") -> dict[str, Any]:
    """The findings as plain data. Rows are counted from 0."""
    partition = seg.partition_
    names = [histogram.name for histogram in seg.histograms_]
    found = {
        "table": seg.title_,
        "rows": seg.n_rows_,
        "rows_without_segment": seg.n_unplaced_,
        "map": {"model": type(seg.map_).__name__, "units": len(seg.hits_), "shape": seg.map_.geometry_.shape},
        "n_segments": seg.n_segments_,
        "has_gaps": seg.has_gaps_,
        "verdict": seg.verdict_,
        "steadiness": partition.steadiness,
        "variance_explained": partition.explained,
        "variance_explained_shuffled": partition.explained_shuffled,
        "importance": _ranked(names, partition.importance),
        "segments": [
            asdict(each) | {"significance": _ranked(names, each.significance)} for each in partition.segments
        ],
        "unusual_rows": [asdict(row) for row in seg.unusual_],
        "warnings": seg.warnings_,
        "notes": seg.notes_,
        "columns": [asdict(reading) for reading in seg.readings_],
    }
    return dict(_plain(found))


def write_workbook(seg: "Segmenter", path: Path) -> None:
    """Write sheets of the segments, of their significance against the columns, and of their profiles."""
    from xlsxwriter import Workbook

    significance = {f"{each.number}: {each.name}"[:200]: each.significance.round() for each in seg.segments_}
    sheets = {
        "Segments": pl.DataFrame([_overview(segment) for segment in seg.segments_]),
        "Significance": pl.DataFrame(
            {"column": [histogram.label for histogram in seg.histograms_], **significance}
        ),
        "Profiles": _rounded(seg.profiles_),
    }
    if len(sheets["Profiles"]) > MOST_SHEET_ROWS:
        raise ValueError(
            f"The profiles have more rows than a sheet holds ({MOST_SHEET_ROWS:,}). Use profiles.csv."
        )
    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with replacing(path) as scratch, Workbook(scratch, as_text) as book:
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


def _added(
    segments: Sequence[Segment], labels: Array, units: Array, distances: Array
) -> dict[str, Array | pl.Series]:
    """Our columns for some rows. A row with no values has segment and unit -1."""
    names = pl.Series([*(segment.name for segment in segments), "(no segment)"])
    return {
        "segment": labels,
        "segment_name": names.gather(labels),
        "unit": units,
        "distance": distances.round(4),
    }


def _rounded(profiles: pl.DataFrame) -> pl.DataFrame:
    return profiles.with_columns(pl.selectors.float().round_sig_figs(10))


def _ranked(names: Sequence[str], values: Array) -> dict[str, float]:
    return {names[index]: round(float(values[index]), 1) for index in np.argsort(-values, kind="stable")}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
