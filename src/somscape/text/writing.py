"""The table of documents with their units and topics."""

from os import PathLike

import polars as pl

from somscape.arrays import Array
from somscape.tables import write_csv, write_rows
from somscape.text.documents import DUPLICATE, Documents


def write_places(
    documents: Documents, units: Array, topics: Array, topic_names: list[str], path: str | PathLike[str]
) -> None:
    """Write a line for every file or row that was read, in order. A duplicate has its first copy's place."""
    topic, unit = (pl.Series(documents.by_entry(values)).replace(-1, None) for values in (topics, units))
    notes = [
        f"duplicate of {documents.names[entry.document]}" if problem == DUPLICATE else problem or None
        for entry, problem in zip(documents.entries, documents.problems(units), strict=True)
    ]
    added = {
        "topic": topic,
        "topic_name": pl.Series(topic_names).gather(topic),
        "unit": unit,
        "note": pl.Series(notes, dtype=pl.String),
    }
    if documents.table is None:
        names = pl.Series([entry.name for entry in documents.entries], dtype=pl.String)
        write_csv(pl.DataFrame({"document": names, **added}), path)
    else:
        write_rows(documents.table, path, lambda rows: {name: cells[rows] for name, cells in added.items()})
