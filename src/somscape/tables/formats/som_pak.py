"""The rows and codebooks of SOM_PAK as a table."""

import re

import polars as pl

from somscape.notes import Note
from somscape.storage import som_pak
from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.raw_table import RawTable, unique_names
from somscape.tables.formats.textfile import TextFile


def is_som_pak(head: str) -> bool:
    """Whether text begins with SOM_PAK's header, and then a row with at least as many values as that promises."""
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith("#")][:20]
    header = (
        re.fullmatch(r"\s*([1-9][0-9]{0,5})(\s+(?:hexa|rect|lvq)\b.*)?\s*", lines[0], re.I) if lines else None
    )
    widest = max((len(line.split()) for line in lines[1:]), default=0)
    return header is not None and (bool(header[2]) or widest >= max(int(header[1]), 2))


def som_pak_cells(file: TextFile) -> RawTable:
    """The cells of a SOM_PAK file: its numbers, and a column "label" if any row has labels."""
    with file.open() as text:
        content = som_pak.parse(text.read(), file.title)
    n_values = content.values.shape[1]
    limits.check_width(n_values, file.title)
    names = unique_names([*(content.names or (f"x{place}" for place in range(n_values))), "label"])
    frame = pl.DataFrame(content.values, schema=names[:-1], orient="row")
    if content.labels:
        frame = frame.with_columns(
            pl.Series(names[-1], [" ".join(words) or None for words in content.labels])
        )
    cells = RawTable.of_frame(file.title, frame, Layout("som_pak", file.encoding))
    cells.kinds = dict.fromkeys(names[:-1], "number")
    if content.weights is not None or content.fixed:
        cells.notes.append(
            Note("row_weights", "Rows have weight= or fixed=, which are not used: each counts once")
        )
    return cells
