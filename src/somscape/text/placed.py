"""Documents with their units and topics."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from somscape.arrays import Array
from somscape.tables import Table
from somscape.text.documents import DUPLICATE, Documents


@dataclass
class Placed:
    """Documents, placed on the map.

    Attributes
    ----------
    documents : Documents
    units, topics : ndarray of shape (documents,)
        -1 for a document with none of the map's words.
    topic_names : list of str
    """

    documents: Documents
    units: Array
    topics: Array
    topic_names: list[str]

    @property
    def table(self) -> Table | None:
        return self.documents.table

    def columns(self, rows: slice) -> dict[str, pl.Series]:
        """The place of each file or row that was read. A duplicate has its first copy's."""
        return {name: cells[rows] for name, cells in self._columns.items()}

    @cached_property
    def _columns(self) -> dict[str, pl.Series]:
        documents = self.documents
        topic = pl.Series(documents.by_entry(self.topics)).replace(-1, None)
        notes = [
            f"duplicate of {documents.names[entry.document]}" if problem == DUPLICATE else problem or None
            for entry, problem in zip(documents.entries, documents.problems(self.units), strict=True)
        ]
        names = {"document": pl.Series([entry.name for entry in documents.entries], dtype=pl.String)}
        return (names if self.table is None else {}) | {
            "topic": topic,
            "topic_name": pl.Series(self.topic_names).gather(topic),
            "unit": pl.Series(documents.by_entry(self.units)).replace(-1, None),
            "note": pl.Series(notes, dtype=pl.String),
        }
