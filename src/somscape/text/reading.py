"""Documents from folders, zips, single files and a table's text column."""

import lzma
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from somscape.decoding import decode, find_encoding
from somscape.notes import RemediableError
from somscape.tables import Settings, Table, open_table
from somscape.tables.formats.local_files import member_name
from somscape.tables.formats.raw_table import unnamed
from somscape.text.documents import Documents
from somscape.wording import file_name

MAX_DOCUMENTS = 1_000_000
MAX_FILE_BYTES = 20 * 10**6
MAX_TOTAL_BYTES = 2 * 10**9
TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")

PathLike = str | os.PathLike[str]


class FoundFile(NamedTuple):
    """A file that has been found and not yet read. With a `problem` it never will be."""

    name: str
    size: int
    read: Callable[[], bytes]
    problem: str = ""


def read_documents(
    sources: PathLike | Sequence[PathLike],
    settings: Settings | None = None,
    *,
    column: str | None = None,
    name_column: str | None = None,
    like: tuple[str, str | None] | None = None,
    ignore: Callable[[str], bool] | None = None,
    **options: Any,
) -> Documents:
    """Read a collection of texts. Files that are empty, binary or repeated are noted, and do not stop it.

    Parameters
    ----------
    sources : path or list of paths
        Folders and zips, in which each file at any depth is a document; single text files; or tables with
        the same columns, in which each row is one. Hidden files are passed over, and links are not followed.
    settings : Settings, default=None
        How to read a table.
    column : str, default=None
        A table's column of texts; by default the one with the most words.
    name_column : str, default=None
        A table's column of titles or identifiers; by default the rows are numbered.
    like : (str, str or None), default=None
        The `columns` of earlier `Documents`: the defaults of the last two, if the table has them.
    ignore : callable, default=None
        Takes the path of a file in a folder, and returns True to pass it over.
    **options
        Fields of `Settings`: `encoding` for any source, and `sheet`, `header` and the like for a table.

    Raises
    ------
    ValueError
        Past 1,000,000 files or rows, or 2 GB of text. A file over 20 MB is only noted.

    Examples
    --------
    >>> documents = read_documents("letters.zip")  # doctest: +SKIP
    >>> WEBSOM().fit(documents)  # doctest: +SKIP
    """
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(path) for path in sources]
    settings = replace(settings or Settings(), **options)
    if not paths:
        raise ValueError("No folder, zip or table was given.")
    if column is None and all(map(_holds_files, paths)):
        return _read_files(paths, settings.encoding, ignore)
    for path in filter(Path.is_dir, paths):
        raise ValueError(f"{path} is a folder, which has no columns and cannot be read along with a table.")
    return _read_table(open_table(paths, settings), column, name_column, like)


def _holds_files(path: Path) -> bool:
    if path != Path("-"):
        path.stat()  # A missing folder is reported as missing, not as a table that cannot be read.
    return path.is_dir() or path.suffix.lower() in (".zip", *TEXT_SUFFIXES)


def _read_files(paths: list[Path], encoding: str | None, ignore: Callable[[str], bool] | None) -> Documents:
    decode(b"", encoding)  # An unknown encoding is an error, and no fault of each file.
    documents = Documents(title=", ".join(file_name(path.resolve().name) for path in paths[:3]))
    with ExitStack() as archives:
        found = chain.from_iterable(_find(path, len(paths) > 1, archives, ignore) for path in paths)
        files = list(islice(found, MAX_DOCUMENTS + 1))
        _check_limits(documents.title, len(files), sum(file.size for file in files if not _problem(file)))
        for file in files:
            _read_file(file, encoding, documents)
    return documents


def _find(
    path: Path, among_others: bool, archives: ExitStack, ignore: Callable[[str], bool] | None
) -> Iterator[FoundFile]:
    prefix = f"{file_name(path.as_posix())}/" if among_others else ""
    if path.is_dir():
        yield from _walk(path, prefix, ignore)
    elif path.suffix.lower() == ".zip":
        yield from _members(archives.enter_context(_open_zip(path)), prefix)
    else:
        yield FoundFile(prefix[:-1] or file_name(path.name), path.stat().st_size, path.read_bytes)


def _walk(top: Path, prefix: str, ignore: Callable[[str], bool] | None) -> Iterator[FoundFile]:
    waiting = [(os.fspath(top), prefix)]
    while waiting:
        folder, prefix = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield FoundFile(prefix or file_name(folder), 0, bytes, "unreadable")
            continue
        entries = [entry for entry in entries if not _is_hidden(entry.name)]
        for entry in reversed(entries):
            if entry.is_dir(follow_symlinks=False):
                waiting.append((entry.path, f"{prefix}{file_name(entry.name)}/"))
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False) and not (ignore and ignore(entry.path)):
                status = entry.stat(follow_symlinks=False)
                read = partial(_contents, entry.path)
                yield FoundFile(
                    prefix + file_name(entry.name),
                    status.st_size,
                    read,
                    _special_file_problem(status.st_mode),
                )


def _contents(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123  A Path costs as much as reading a small file.
        return file.readall()


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ValueError(f"{path} is damaged, or is no zip file.") from error


def _members(archive: zipfile.ZipFile, prefix: str) -> Iterator[FoundFile]:
    """In the order and with the names that the unpacked folder would give."""
    members = [(member_name(member).replace("\\", "/").split("/"), member) for member in archive.infolist()]
    shown = [(parts, member) for parts, member in members if parts[-1] and not any(map(_is_hidden, parts))]
    levels = zip(*{tuple(parts[:-1]) for parts, _ in shown}, strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    for parts, member in sorted(shown, key=lambda pair: (pair[0][:-1], pair[0][-1])):
        problem = "encrypted" if member.flag_bits & 1 else _special_file_problem(member.external_attr >> 16)
        yield FoundFile(
            prefix + "/".join(parts[shared:]), member.file_size, partial(_unpack, archive, member), problem
        )


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size + 1)  # With no size, all that is packed would be inflated first.


def _read_file(file: FoundFile, encoding: str | None, documents: Documents) -> None:
    if problem := _problem(file):
        return documents.skip(file.name, problem)
    try:
        data = file.read()
        found = find_encoding(data, encoding).encoding
        text = found and decode(data, found)
    except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        return documents.skip(file.name, "unreadable")
    except ValueError:
        return documents.skip(file.name, "not in the encoding")
    if found is None or text is None or _is_binary(text):
        return documents.skip(file.name, "binary")
    if not encoding and not found.startswith("utf"):
        documents.guesses.setdefault(found, []).append(file.name)
    return documents.add(file.name, text.replace("\0", ""))


def _is_binary(text: str) -> bool:
    """Some formats can be decoded as text, but their first bytes give them away."""
    return "\0" in text[:32].rstrip("\0") or text.startswith(("%PDF-", "{\\rtf"))


def _problem(file: FoundFile) -> str:
    return file.problem or (f"over {MAX_FILE_BYTES // 10**6} megabytes" if file.size > MAX_FILE_BYTES else "")


def _special_file_problem(mode: int) -> str:
    return "" if stat.S_IFMT(mode) in (0, stat.S_IFREG) else "link or device"


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in (
        "__MACOSX",
        "desktop.ini",
        "Thumbs.db",
    )


def _check_limits(title: str, count: int, size: int) -> None:
    if count > MAX_DOCUMENTS:
        raise ValueError(f"{title} holds more than {MAX_DOCUMENTS:,} documents, which is the limit.")
    if size > MAX_TOTAL_BYTES:
        raise ValueError(
            f"{title} holds more than {MAX_TOTAL_BYTES // 10**9} GB of text, which is the limit."
        )


def _read_table(
    table: Table, column: str | None, name_column: str | None, like: tuple[str, str | None] | None
) -> Documents:
    earlier = [name if name in table.names else None for name in like or (None, None)]
    if like and not (column or earlier[0]):
        raise ValueError(f"{table.title} lacks the column '{like[0]}', from which the model was made.")
    _check_limits(table.title, table.n_rows, 0)
    column = table.column(column or earlier[0] or _wordiest(table)).name
    name_column = name_column or earlier[1]
    titles = table.text(name_column).to_list() if name_column else [None] * table.n_rows
    documents = Documents(title=table.title, table=table, columns=(column, name_column))
    size = 0
    for rows, batch in table.batches():
        texts = unnamed(batch, column).cast(str).fill_null("")
        size += int(texts.str.len_bytes().sum())
        _check_limits(table.title, table.n_rows, size)
        for row, text in enumerate(texts.to_list(), rows.start):
            documents.add(titles[row] or f"row {row + 1}", text)
    return documents


def _wordiest(table: Table) -> str:
    """The column whose distinct cells have the most spaces between words, in the first batch of rows."""
    names = [column.name for column in table.columns if column.kind not in ("number", "date", "empty")]
    for _, batch in islice(table.batches(), 1):
        spaces = {
            name: int(unnamed(batch, name).cast(str).unique().str.count_matches(r"\S\s+\S").sum())
            for name in names
        }
        if any(spaces.values()):
            return max(spaces, key=spaces.__getitem__)
    raise RemediableError(f"{table.title} has no column of text.", "Name one with --column.")
