"""The files that the studio reads: the one it was launched with, and those it keeps in its own folder."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LONGEST_NAME = 200  # Bytes


@dataclass(eq=False)
class NamedFile:
    """A file or a folder, and what a command line calls it. `ignore` picks the files of a folder to pass over."""

    path: Path
    argument: str
    ignore: Callable[[str], bool] | None = None

    @classmethod
    def given(cls, path: Path, ignore: Callable[[str], bool] | None = None) -> "NamedFile":
        """A path that the user named at launch."""
        path.stat()
        whole = path.resolve() if path.is_dir() else path.absolute()
        return cls(whole, str(whole), ignore)

    @classmethod
    def temporary(cls, name: str, within: Path) -> "NamedFile":
        """A place for a file, which is removed once nothing refers to it. `name` never chooses the folder."""
        folder = Path(tempfile.mkdtemp(dir=within))
        name = plain_name(name)
        file = cls(folder / name, f"./{name}" if name.startswith("-") else name)
        weakref.finalize(file, shutil.rmtree, folder, ignore_errors=True)
        return file

    @property
    def stem(self) -> str:
        """The start of the names of what is made from the file."""
        return plain_name(Path(self.path.name.removesuffix(".gz")).stem.lstrip("-"))


def plain_name(name: str) -> str:
    """A name with no folder and no control character in it.

    Examples
    --------
    >>> plain_name("../sales 2024.csv"), plain_name("..")
    ('sales 2024.csv', 'table')
    """
    last = Path(name.replace("\\", "/")).name
    kept = "".join(c if c.isprintable() else "_" for c in last)
    return kept.encode()[-LONGEST_NAME:].decode(errors="ignore") if kept.strip(". ") else "table"
