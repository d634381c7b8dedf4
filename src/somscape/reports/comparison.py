"""The files that hold a comparison of models."""

from os import PathLike
from pathlib import Path

from somscape.lab import Comparison
from somscape.reports.folder import output_folder
from somscape.tables import write_csv


def export_comparison(comparison: Comparison, folder: str | PathLike[str]) -> None:
    """Write report.html, scores.csv and runs.csv."""
    with output_folder(Path(folder)) as scratch:
        comparison.to_html(scratch / "report.html")
        write_csv(comparison.summary(), scratch / "scores.csv")
        write_csv(comparison.runs, scratch / "runs.csv")
