"""What a finished run hands over: its explorer and its files."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from somscape import reports
from somscape.explorer import render_page
from somscape.reports.folder import LEDGER
from somscape.reports.pages.documents import documents_payload
from somscape.reports.pages.segments import sample_payload, segmenter_payload
from somscape.segments import Scored, Segmenter
from somscape.studio.datasets import TextDataset
from somscape.studio.files import NamedFile
from somscape.studio.runs import Run
from somscape.tables.keys import find_row
from somscape.text import WEBSOM


def explorer_page(run: Run) -> str:
    """The usual report, which can also ask the server: to apply edits, to find a row, or where a passage lands."""
    model = run.fitted()
    if isinstance(model, WEBSOM):
        payload = documents_payload(
            model, run.dataset.content if isinstance(run.dataset, TextDataset) else None
        )
        return render_page("studio", model.title_, {"documents": payload}, served=True)
    if isinstance(run.unedited, Segmenter):
        payload = segmenter_payload(run.unedited) | {"studio": {"history": run.history}}
        return render_page("explorer", payload["title"], payload, served=True)
    return reports.map_page(model, title=run.file.stem)


def changes_page(run: Run) -> str:
    """The page that sets the rows which the run has scored beside its own."""
    if not (run.scoring and isinstance(run.scoring.result, Scored)):
        raise ValueError(f"Run {run.number} has scored no table.")
    return reports.changes_page(run.scoring.result)


def one_row(run: Run, row: str, key: str | None) -> dict[str, Any] | None:
    """A sample of just the training row with that number, from 1, or with that value in the column `key`."""
    seg = run.segmenter()
    if seg.table_ is None:
        raise ValueError("A model file holds no rows.")
    if key is None and not (row.isdecimal() and 1 <= int(row) <= seg.n_rows_):
        raise ValueError(f"A row's number is from 1 to {seg.n_rows_:,}.")
    index = int(row) - 1 if key is None else find_row(seg.table_, key, row)
    return sample_payload(seg, identifiers=True, index=np.array([index]))


def result_file(run: Run, what: str, within: Path, table: str, dialect: str) -> NamedFile:
    """Write the run's "model", "settings", "edits", "sql", "scored" rows, zipped "results", or sample "data"."""
    model = run.fitted()
    file = NamedFile.temporary(what, within)
    if what == "model":
        model.save(file.path)
    elif what == "settings" and isinstance(run.unedited, Segmenter):
        file.path.write_text(run.unedited.settings_text(), encoding="utf-8")
    elif what == "sql":
        file.path.write_text(
            run.segmenter().to_sql(table or run.file.stem, dialect=dialect), encoding="utf-8"
        )
    elif what == "edits":
        file.path.write_text(json.dumps(run.segmenter().edits()), encoding="utf-8")
    elif what == "scored" and run.scoring:
        reports.write_rows(run.scoring.result, file.path)
    elif what == "results" and (isinstance(model, Segmenter) or run.dataset):
        _zip_results(run, file.path)
    elif what == "data" and run.dataset and run.dataset.is_sample:
        return run.file
    else:
        raise ValueError(f"Run {run.number} has no {what} to save.")
    return file


def _zip_results(run: Run, path: Path) -> None:
    model = run.fitted()
    folder = path.with_name("files")
    if isinstance(model, Segmenter):
        model.export(folder)
    elif isinstance(model, WEBSOM) and isinstance(run.dataset, TextDataset):
        model.export(folder, run.dataset.content)
    (folder / LEDGER).unlink(missing_ok=True)
    Path(shutil.make_archive(str(folder), "zip", folder)).rename(path)
