"""What a finished run hands over: its explorer and its files."""

import shutil
from pathlib import Path

from somscape.explorer import render_page
from somscape.reports import map_page, segmenter_page
from somscape.reports.folder import LEDGER
from somscape.reports.pages.documents import documents_payload
from somscape.segments import Segmenter
from somscape.studio.commands import settings_name
from somscape.studio.datasets import Texts
from somscape.studio.files import File
from somscape.studio.runs import Fitted, Run
from somscape.text import WEBSOM


def model_of(run: Run) -> Fitted:
    """The run's model, or a message that there is none."""
    if run.model is None:
        raise ValueError(f"Run {run.number} has no model yet.")
    return run.model


def explorer_page(run: Run) -> str:
    """The usual report; that of a document map can also ask the server where a passage lands."""
    model = model_of(run)
    if isinstance(model, WEBSOM):
        payload = documents_payload(model, run.dataset.content if isinstance(run.dataset, Texts) else None)
        return render_page("studio", model.title_, {"documents": payload}, served=True)
    return segmenter_page(model) if isinstance(model, Segmenter) else map_page(model, title=run.file.stem)


def result_file(run: Run, what: str, within: Path) -> File:
    """Write the run's "model", its "settings", all its "results" as a zip, or the sample that is its "data"."""
    model = model_of(run)
    if what == "model":
        file = File.temporary(f"{run.file.stem}.somscape", within)
        model.save(file.path)
    elif what == "settings" and isinstance(model, Segmenter):
        file = File.temporary(settings_name(run.file), within)
        file.path.write_text(model.settings_text(), encoding="utf-8")
    elif what == "results" and run.dataset:
        file = _results(run, within)
    elif what == "data" and run.dataset and run.dataset.is_sample:
        file = run.file
    else:
        raise ValueError(f"Run {run.number} has no {what} to save.")
    return file


def _results(run: Run, within: Path) -> File:
    file = File.temporary(f"{run.file.stem}-map.zip", within)
    model = model_of(run)
    folder = file.path.with_suffix("")
    if isinstance(model, Segmenter):
        model.export(folder)
    elif isinstance(model, WEBSOM) and isinstance(run.dataset, Texts):
        model.export(folder, run.dataset.content)
    (folder / LEDGER).unlink(missing_ok=True)
    shutil.make_archive(str(folder), "zip", folder)
    return file
