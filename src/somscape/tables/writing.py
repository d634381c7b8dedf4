"""Writing CSV files that are safe to open in a spreadsheet."""

import codecs
import io
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from somscape.arrays import Array
from somscape.storage import replacing
from somscape.tables.formats.plain_cells import flat
from somscape.tables.formats.raw_table import unnamed
from somscape.tables.inference.blocks import ColumnBlock
from somscape.tables.inference.spelling import NO_NUMBER_MARKERS, NUMBERS, parse
from somscape.tables.table import Table

Added = Mapping[str, Array | pl.Series]

_SUSPECT = r"^(?:[=+@\t\r]|-(?:$|[^0-9]|[0-9]+\.?[0-9]*[^0-9.]|[0-9]+\.[0-9]*\.))"  # Spares the plain negative numbers.
# No name, bracket or operator fits in this, so a spreadsheet can take it only as a number.
_SIGNED_NUMBER = (
    r"^[-+]\p{Sc}?(?:[0-9]+(?:[.,' \u00a0\u202f][0-9]+)*[.,]?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?\s?[%\p{Sc}]? *$"
)


def defuse(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before each cell that is no number and that a spreadsheet would run as a formula.

    Examples
    --------
    >>> defuse(pl.Series(["=1+1", "-1,5", "007"])).to_list()
    ["'=1+1", '-1,5', '007']
    """
    if cells.dtype != pl.String:
        return cells
    suspects = cells.str.contains(_SUSPECT).arg_true()
    if not len(suspects):
        return cells
    typed = cells.gather(suspects)
    risky = ~typed.str.contains(_SIGNED_NUMBER)
    return cells.clone().scatter(suspects.filter(risky), "'" + typed.filter(risky)) if risky.any() else cells


def undefuse(cells: pl.Series) -> pl.Series:
    """Text as it was before `defuse`."""
    if not cells.str.starts_with("'").any():
        return cells
    bare = cells.str.strip_prefix("'")
    return bare.zip_with(defuse(bare) == cells, cells)


def write_csv(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame as UTF-8 with commas, whole or not at all, with no cell or name that runs as a formula.

    Examples
    --------
    >>> write_csv(pl.DataFrame({"note": ["=1+1"]}), "notes.csv")  # doctest: +SKIP
    """
    with replacing(path) as scratch:
        _append(_safe(frame.get_columns()), frame.columns, scratch)


def write_rows(
    table: Table,
    path: str | os.PathLike[str],
    added: Callable[[slice], Added],
    split_by: str | None = None,
    split_path: Callable[[Any], Path | None] | None = None,
    fill: Callable[[slice], Mapping[str, pl.Series]] | None = None,
) -> list[str]:
    """Write every row as it was typed, in order, with more columns after the table's own.

    Parameters
    ----------
    table : Table
    path : path
        Written whole or not at all.
    added : callable
        Takes a slice of rows and returns the new columns for them, by name. NaN is written as an empty cell.
        A name that the table already has gains the prefix ``somscape_``.
    split_by : str, optional
        One of the new columns. Each row is also written to the file for its value there.
    split_path : callable, optional
        Takes such a value and returns its file, or None for none.
    fill : callable, optional
        Takes a slice of rows and returns, by column, the text to put in its missing cells.

    Returns
    -------
    list of str
        The names that the new columns were given.

    Examples
    --------
    >>> write_rows(table, "rows.csv", lambda rows: {"segment": labels[rows]})  # doctest: +SKIP
    ['segment']
    """
    index = pl.DataFrame() if table.source.index is None else table.source.index
    written = [name for name in table.source.names if name not in table.source.vectors]
    header = index.columns + [table.source.own_names.get(name, name) for name in written]
    with ExitStack() as files:
        whole = files.enter_context(replacing(path))

        @cache
        def part_for(key: Any) -> Path | None:
            target = split_path(key) if split_path else None
            return target and files.enter_context(replacing(target))

        for span, batch in table.batches():
            columns = {name: pl.Series(values) for name, values in added(span).items()}
            names = _free_names(columns, header)
            cells = _filled(table, span, batch, fill(span)) if fill else batch
            rows = _safe(
                [
                    *index[span],
                    *(each for each in cells if each.name not in table.source.vectors),
                    *columns.values(),
                ]
            )
            _append(rows, header + names, whole)
            for key, places in _groups(columns[split_by]) if split_by else ():
                if part := part_for(key):
                    _append(rows[places], header + names, part)
    return names


def write_parquet(table: Table, path: Path, added: Callable[[slice], Added]) -> None:
    """Like `write_rows`, as Parquet."""
    header = [table.source.own_names.get(name, name) for name in table.source.names]
    frames = []
    for span, batch in table.batches():
        columns = {name: pl.Series(values, nan_to_null=True) for name, values in added(span).items()}
        names = header + _free_names(columns, header)
        frames.append(pl.DataFrame(dict(zip(names, [*batch, *columns.values()], strict=True))))
    with replacing(path) as scratch:
        pl.concat(frames, how="vertical_relaxed").write_parquet(scratch)


def _groups(keys: pl.Series) -> Iterable[tuple[Any, pl.Series]]:
    groups = keys.to_frame("key").with_row_index().group_by("key").agg("index")
    return zip(groups["key"], groups["index"], strict=True)


def _free_names(wanted: Iterable[str], taken: list[str]) -> list[str]:
    used = {name.casefold() for name in taken}
    names = []
    for name in wanted:
        while name.casefold() in used or name in names:
            name = f"somscape_{name}"
        names.append(name)
    return names


def _filled(table: Table, span: slice, batch: pl.DataFrame, fills: Mapping[str, pl.Series]) -> pl.DataFrame:
    """The batch with its missing cells replaced. A cell that only could not be read is the user's, and stays."""
    for name, texts in fills.items():
        column = table.column(name)
        values = table.values(name, span)
        name = table.cell_names.get(name, name)
        typed = unnamed(batch, name).cast(pl.String)
        missing = pl.Series(values == -1 if column.has_levels else values != values)
        texts = pl.Series(texts).cast(pl.String)
        if column.spelling in NUMBERS and not column.has_levels:
            blank = typed.str.strip_chars().is_in([*NO_NUMBER_MARKERS, *column.missing_codes]).fill_null(True)
            missing &= blank | parse(typed, column.spelling).is_not_null()
            texts = texts.str.replace(".", ",", literal=True) if column.spelling == "comma" else texts
        batch = batch.with_columns(texts.zip_with(missing & texts.is_not_null(), typed).alias(name))
    return batch


def _safe(columns: list[pl.Series]) -> pl.DataFrame:
    frame = flat(pl.DataFrame({str(place): column for place, column in enumerate(columns)}))
    frame = frame.with_columns(pl.selectors.float().fill_nan(None))
    texts = [column for column in frame.get_columns() if column.dtype == pl.String]
    # Every sign that starts a formula sorts before the digits, or between them and "A".
    text = pl.col(pl.String)
    is_suspect = ((text < "0") | ((text >= "=") & (text < "A"))).fill_null(False)
    if len(texts) > frame.height:  # Each column costs more than its cells, so they are tested end to end.
        tested = pl.concat(texts).to_frame().select(is_suspect).to_numpy()
        suspects = tested.reshape(len(texts), frame.height).sum(axis=1).tolist()
    else:
        suspects = [column[0] for column in frame.select(is_suspect.any())]
    if not (texts := list(compress(texts, suspects))):
        return frame
    block = ColumnBlock.of(texts)
    safe = block._replace(cells=defuse(block.cells))
    changed = np.flatnonzero(block.by_column(safe.cells != block.cells, False).any(axis=1)).tolist()
    return frame.with_columns(safe.column(place).alias(texts[place].name) for place in changed)


def _append(rows: pl.DataFrame, header: list[str], path: Path) -> None:
    text = io.BytesIO()
    with path.open("ab") as file:
        if file.tell() == 0:
            defuse(pl.Series(header)).to_frame().transpose().write_csv(text, include_header=False)
        rows.write_csv(text, include_header=False)
        file.write(text.getvalue())
    if not text.getvalue().isascii():
        _mark_as_utf8(path)


def _mark_as_utf8(path: Path) -> None:
    """Put a byte-order mark first. Without one, Excel reads all that is not ASCII in the local code page."""
    with path.open("rb") as file:
        if file.read(3) == codecs.BOM_UTF8:
            return
    with replacing(path) as scratch, scratch.open("wb") as marked, path.open("rb") as file:
        marked.write(codecs.BOM_UTF8)
        shutil.copyfileobj(file, marked)
