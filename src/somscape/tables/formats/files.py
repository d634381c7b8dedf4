"""From paths to cells: unpacking, telling formats apart by their contents, and joining files."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeAlias

import polars as pl

from somscape.config.settings import Settings
from somscape.tables import limits
from somscape.tables.columns import TableSchema
from somscape.tables.formats import arff, json_records, npy, parquet, som_pak
from somscape.tables.formats.delimited import delimited_cells
from somscape.tables.formats.raw_table import RawTable, joined
from somscape.tables.formats.textfile import TextFile
from somscape.wording import file_name, some

PathLike: TypeAlias = str | os.PathLike[str]

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def cells_of_files(paths: Sequence[PathLike], settings: Settings, like: TableSchema | None) -> RawTable:
    """The cells of one or more files as one table."""
    if not paths:
        raise ValueError("Name at least one file to read.")
    parts = [_LocalFile(path).cells(settings, like) for path in paths]
    return parts[0] if len(parts) == 1 else joined(parts, f"{parts[0].title} and {len(parts) - 1} more")


class _LocalFile:
    """A plain file that can be read many times. Standard input, pipes and packed files are copied to one."""

    def __init__(self, given: PathLike) -> None:
        self.path = Path(given)
        self.title = "Standard input" if given == "-" else file_name(self.path.name)
        if given == "-":
            self._copy(sys.stdin.buffer, None)
        elif self.path.is_dir():
            raise ValueError(f"{given} is a folder. Name the files in it, such as {self.path / '*.csv'}.")
        elif not self.path.exists():
            raise _NoSuchFile(f"There is no file {given}.")
        elif not self.path.is_file():
            with self.path.open("rb") as pipe:
                self._copy(pipe, None)
        try:
            self._unpack()
        except (
            EOFError,
            zlib.error,
            lzma.LZMAError,
            gzip.BadGzipFile,
            zipfile.BadZipFile,
            RuntimeError,
        ) as error:
            raise ValueError(f"{self.title} is damaged or locked ({error}).") from error
        self._state = self._size_and_time()

    def cells(self, settings: Settings, like: TableSchema | None) -> RawTable:
        cells = self._read(settings, like)
        if settings.sheet is not None and cells.layout.format != "workbook":
            raise ValueError(f"{self.title} is no workbook, so it has no sheets.")

        def batches() -> Iterator[pl.DataFrame]:
            for batch in cells.batches():
                if self._size_and_time() != self._state:
                    raise ValueError(f"{self.title} changed while it was in use. Run again.")
                yield batch

        return replace(cells, batches=batches) if self._state[0] > limits.BATCH_BYTES else _held(cells)

    def _read(self, settings: Settings, like: TableSchema | None) -> RawTable:
        start = self._start()
        if not start:
            raise ValueError(f"{self.title} is empty.")
        if start.startswith(b"PAR1") and b"\x15" in start:
            return parquet.parquet_cells(self.path, self.title)
        if start.startswith(b"\x93NUMPY"):
            return npy.npy_cells(self.path, self.title)
        if start.startswith((_ZIP, _OLD_WORKBOOK)):
            from somscape.tables.formats.workbook import workbook_cells

            return workbook_cells(self.path, self.title, settings, like)
        file = TextFile.of(self.path, self.title, settings.encoding, like)
        head = file.head()
        if arff.is_arff(head) or ".arff" in self.title.lower():
            return arff.arff_cells(file)
        if json_records.is_json(head):
            return json_records.json_cells(file)
        if som_pak.is_som_pak(head) and settings.separator is None:
            return som_pak.som_pak_cells(file)
        return delimited_cells(file, settings, like)

    def _start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(8)

    def _size_and_time(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _unpack(self) -> None:
        start = self._start()
        size = self.path.stat().st_size
        for magic, unpacker in _UNPACKERS.items():
            if re.match(magic, start):
                with unpacker(self.path) as packed:
                    self._copy(packed, size)
        if start.startswith(_ZIP):
            with zipfile.ZipFile(self.path) as archive:
                self._unzip(archive, size)

    def _unzip(self, archive: zipfile.ZipFile, size: int) -> None:
        names = [
            name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")
        ]
        if {"[Content_Types].xml", "content.xml"} & set(names):
            return
        if len(names) != 1:
            raise ValueError(f"{self.title} is an archive of {some(names)}. Unpack it and name the table.")
        with archive.open(names[0]) as packed:
            self._copy(packed, size)

    def _copy(self, source: IO[bytes], packed_size: int | None) -> None:
        folder = tempfile.mkdtemp(prefix="somscape-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = Path(folder, "table")
        with self.path.open("wb") as copy:
            while block := source.read(2**22):
                copy.write(block)
                limits.check_unpacked(copy.tell(), packed_size or copy.tell(), self.title)


class _NoSuchFile(FileNotFoundError, ValueError):
    """A missing file is bad input, and is also what callers of `open` expect."""


def _held(cells: RawTable) -> RawTable:
    """Small cells, read once and kept."""
    batches = list(cells.batches())
    return replace(cells, batches=batches.__iter__)
