"""Writing results so that a failed run leaves the earlier ones whole, and no one else's file is lost.

A folder's ledger holds a digest of each file that somscape wrote there. Only a file that still has that
digest is ever replaced or removed.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path

HASHED_BYTES = 2**24
LEDGER = ".somscape-files.json"


@contextmanager
def output_folder(path: Path, patterns: Sequence[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `path` once the block has ended well.

    Parameters
    ----------
    path : Path
        The folder of results, which is made if need be.
    patterns : sequence of str
        Glob patterns for the files that the command may write. A clash is then refused before the work
        starts, and matching files that an earlier run wrote and this one did not are removed.
    """
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file, not a folder. Choose another place with --out.")
    earlier = [file for pattern in patterns for file in path.glob(pattern)]
    _refuse_foreign(earlier)
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=path))
    try:
        yield scratch
        _publish(sorted(scratch.iterdir()), path, earlier)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if is_new and not any(path.iterdir()):
            path.rmdir()


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` once the block has ended well."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give --out the name of a file.")
    with output_folder(path.parent, [escape(path.name)]) as scratch:
        yield scratch / path.name


def named_after(file: str, ending: str) -> Path:
    """A path in the current folder: "data/sales.csv.gz" and "-map" give "sales-map"."""
    stem = Path(Path(file).name.removesuffix(".gz")).stem
    return Path(f"{'table' if file == '-' else stem}{ending}")


def is_foreign(path: Path) -> bool:
    """Whether `path` holds something that somscape did not write, or that was edited since."""
    if path.is_symlink() or not path.is_file():
        return path.is_symlink() or path.exists()
    known = _read_ledger(path.parent).get(path.name)
    return path.stat().st_size > 0 and not (known and _digest(path) in known)


def _refuse_foreign(paths: Sequence[Path]) -> None:
    for path in filter(is_foreign, paths):
        raise ValueError(
            f"{path} was not written by somscape, or was edited since, so it will not be overwritten. "
            "Move it, or choose another place with --out."
        )


def _publish(files: list[Path], folder: Path, earlier: list[Path]) -> None:
    names = {file.name for file in files}
    _refuse_foreign([folder / name for name in names])
    stale = [file for file in earlier if file.name not in names and not is_foreign(file)]
    digests = {file.name: [_digest(file)] for file in files}
    ledger = _read_ledger(folder)
    # Until the last move either version may be in place, so the ledger vouches for both.
    _write_ledger(folder, ledger | {name: ledger.get(name, []) + new for name, new in digests.items()})
    for file in files:
        file.replace(folder / file.name)
    for file in stale:
        file.unlink(missing_ok=True)
    _write_ledger(
        folder, {name: known for name, known in (ledger | digests).items() if (folder / name).exists()}
    )


def _digest(path: Path) -> str:
    """A hash; or for a large file, which would take long, its size and the time at which it was written."""
    if (status := path.stat()).st_size > HASHED_BYTES:
        return f"{status.st_size} {status.st_mtime_ns}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    with suppress(
        FileNotFoundError, ValueError, TypeError, AttributeError
    ):  # Unreadable: it vouches for none.
        return {name: list(known) for name, known in json.loads((folder / LEDGER).read_bytes()).items()}
    return {}


def _write_ledger(folder: Path, ledger: dict[str, list[str]]) -> None:
    from somscape.storage import replacing

    with replacing(folder / LEDGER) as scratch:
        scratch.write_text(json.dumps(ledger, indent=1), encoding="utf-8")
