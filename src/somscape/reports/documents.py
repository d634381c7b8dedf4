"""The files that hold a map of documents."""

from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path

from somscape.reports.folder import output_folder
from somscape.reports.rows import write_rows
from somscape.text import WEBSOM, Documents, Placed


def export_documents(websom: WEBSOM, folder: str | PathLike[str], documents: Documents) -> None:
    """See `WEBSOM.export`."""
    with output_folder(Path(folder)) as scratch, ThreadPoolExecutor(1) as pool:
        saving = pool.submit(websom.save, scratch / "model.somscape")
        websom.to_html(scratch / "report.html", documents)
        placed = Placed(documents, websom.labels_, websom.topics_, websom.topic_names_)
        write_rows(placed, scratch / "documents.csv")
        saving.result()
