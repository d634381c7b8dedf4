"""What a zip or a folder holds: documents, a table in parts, or the results of a run."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from somscape.tables import limits

MODEL = "model.somscape"
RESULTS = (MODEL, "rows.csv")
TABLES = {".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".ods", ".arff", ".jsonl", ".fcs", ".nc"}


def holds_documents(path: Path) -> bool:
    """Whether it is a folder or a zip of several files, most of which are no tables."""
    names = [name for name in _contents(path) if not name.name.startswith((".", "_"))]
    tables = sum(not TABLES.isdisjoint(map(str.lower, name.suffixes)) for name in names)
    return (path.is_dir() or len(names) > 1) and 2 * tables < max(len(names), 1)


def results_in(path: Path, scratch: Path) -> Path | None:
    """The folder that has the model of a run, if `path` holds one. A zip's is unpacked into `scratch`."""
    models = [name for name in _contents(path) if name.name == MODEL and len(name.parts) <= 2]
    if path.is_dir():
        return path if PurePosixPath(MODEL) in models else None
    if len(models) != 1:
        return None
    wanted = {str(models[0].with_name(name)): name for name in RESULTS}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in filter(lambda member: member.filename in wanted, archive.infolist()):
                limits.check_unpacked(member.file_size, path.stat().st_size, path.name)
                member.filename = wanted[member.filename]
                archive.extract(member, scratch)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ValueError(f"{path.name} is damaged or locked ({error}).") from error
    return scratch


def _contents(path: Path) -> list[PurePosixPath]:
    if path.is_dir():
        return [
            PurePosixPath(file.relative_to(path).as_posix()) for file in path.rglob("*") if file.is_file()
        ]
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        return [PurePosixPath(member.filename) for member in archive.infolist() if not member.is_dir()]
