"""Formats that carry their own types: Parquet, JSON, NumPy and SOM_PAK."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from somscape.storage import som_pak
from somscape.tables import limits
from somscape.tables.columns import Layout
from somscape.tables.formats.frames import array_cells, declared_categories
from somscape.tables.formats.raw_table import RawTable, flat, unique_names
from somscape.tables.formats.textfile import TextFile

_NO_RECORD = re.compile(r"^(?:#|//|```).*", re.MULTILINE)


@contextmanager
def _unless_damaged(title: str, format_name: str) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        ValueError,
        EOFError,
        RecursionError,
    ) as error:
        reason = str(error).partition("\n")[0][:200]
        raise ValueError(f"{title} is damaged or is not {format_name} ({reason}).") from error


def parquet_cells(path: Path, title: str) -> RawTable:
    """The cells of a Parquet file, read a few row groups at a time."""
    with _unless_damaged(title, "Parquet"):
        scan = _unnested(pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False))
        schema = scan.collect_schema()
        n_rows = scan.select(pl.len()).collect().item()
    limits.check_width(len(schema), title)
    size = limits.batch_rows(len(schema))

    def batches() -> Iterator[pl.DataFrame]:
        # Slices, for a stream of batches reads ahead without bound.
        for start in range(0, n_rows, 2 * size):
            with _unless_damaged(title, "Parquet"):
                frame = scan.slice(start, 2 * size).collect()
            yield from map(flat, frame.iter_slices(size))

    return RawTable(title, schema.names(), batches, Layout("parquet"), kinds=declared_categories(schema))


def _unnested(scan: pl.LazyFrame) -> pl.LazyFrame:
    while nested := [name for name, dtype in scan.collect_schema().items() if dtype == pl.Struct]:
        scan = scan.unnest(nested, separator=".")
    return scan


def npy_cells(path: Path, title: str) -> RawTable:
    """The cells of a ``.npy`` array of one or two dimensions."""
    with _unless_damaged(title, "an array of numbers"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype.names and array.ndim == 1:
            return RawTable.of_frame(
                title, pl.DataFrame({name: array[name] for name in array.dtype.names}), Layout("records")
            )
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{title} holds {array.dtype} of shape {array.shape}; a table is rows by columns of numbers."
        )
    return array_cells(title, array[:, None] if array.ndim == 1 else array, Layout("npy"))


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
    return cells


def is_json(head: str) -> bool:
    """Whether text begins as JSON Lines, or as a JSON list of objects."""
    start = "".join(_NO_RECORD.sub("", head)[:1000].split())
    return start.startswith(('{"', '[{"')) and '":' in start


def json_cells(file: TextFile) -> RawTable:
    """The cells of JSON Lines or of a list of objects. A nested field becomes a column such as "address.city"."""
    names: dict[str, Any] = {}
    for record in _records(file):
        names |= record
        limits.check_width(len(names), file.title)

    def batches() -> Iterator[pl.DataFrame]:
        records = _records(file)
        while some := list(islice(records, limits.batch_rows(4 * len(names)))):
            yield pl.DataFrame(
                [pl.Series(name, [record.get(name) for record in some], pl.String) for name in names]
            )

    return RawTable(file.title, list(names), batches, Layout("json", file.encoding))


def _records(file: TextFile) -> Iterator[dict[str, str | None]]:
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    whole = file.head().lstrip().startswith("[")
    with file.open() as text:
        for number, line in enumerate([text.read()] if whole else file.lines(text), 1):
            if line.strip() and not _NO_RECORD.match(line):
                with _unless_damaged(
                    file.title if whole else f"Line {number:,} of {file.title}", "JSON records"
                ):
                    records = [_flattened(record) for record in (decode(line) if whole else [decode(line)])]
                yield from records


def _flattened(record: object, prefix: str = "") -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise ValueError("it holds something other than an object")
    cells: dict[str, str | None] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _flattened(value, f"{prefix}{key}.")
        else:
            cells[prefix + key] = (
                value if value is None or type(value) is str else json.dumps(value, ensure_ascii=False)
            )
    return cells
