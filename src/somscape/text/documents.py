"""A collection of texts with their names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from os.path import lexists
from typing import TYPE_CHECKING, Any, NamedTuple

import narwhals as nw
import numpy as np

from somscape.arrays import Array
from somscape.tables.forking import refuse_after_fork

if TYPE_CHECKING:
    from somscape.tables import Table

EMPTY = "empty"
DUPLICATE = "duplicate"
UNPLACED = "no word of the map"
EXAMPLES = 3


class Entry(NamedTuple):
    """A file or a row that was met.

    Attributes
    ----------
    name : str
    document : int
        The number of its text, which for a duplicate is that of the first copy; -1 if it has none.
    problem : str
        Why it is no document of its own, such as "empty", "duplicate" or "binary"; otherwise "".
    """

    name: str
    document: int
    problem: str = ""


@dataclass
class Documents:
    """Distinct texts, and an account of everything that was read to get them.

    Attributes
    ----------
    texts, names : list of str
    entries : list of Entry
        Every file or row, in order.
    guesses : dict
        For each encoding other than Unicode that files were taken to have, their names.
    title : str
    table : Table, optional
        The table that the texts came from.
    columns : (str, str or None), optional
        Its columns that hold the texts and their names.

    Examples
    --------
    >>> documents = Documents()
    >>> documents.add("a.txt", "Hello")
    >>> documents.add("b.txt", "Hello\\n")
    >>> documents.texts, documents.notes()
    (['Hello'], ['Duplicate (1): b.txt'])
    """

    texts: list[str] = field(default_factory=list, repr=False)
    names: list[str] = field(default_factory=list, repr=False)
    entries: list[Entry] = field(default_factory=list, repr=False)
    guesses: dict[str, list[str]] = field(default_factory=dict, repr=False)
    title: str = "Documents"
    table: "Table | None" = field(default=None, repr=False)
    columns: tuple[str, str | None] | None = None
    _numbers: dict[str, int] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, X: Any) -> "Documents":
        """`X` itself, or its texts with numbers for names."""
        if isinstance(X, cls):
            return X
        documents = cls()
        for number, text in enumerate(as_texts(X)):
            documents.add(f"document {number}", text)
        return documents

    def __len__(self) -> int:
        return len(self.texts)

    def add(self, name: str, text: str) -> None:
        """Keep a text, unless it is empty or the same as an earlier one apart from its line ends."""
        text = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).strip()
        if not text:
            self.skip(name, EMPTY)
        elif text in self._numbers:
            self.entries.append(Entry(name, self._numbers[text], DUPLICATE))
        else:
            self._numbers[text] = len(self.texts)
            self.entries.append(Entry(name, len(self.texts)))
            self.texts.append(text)
            self.names.append(name)

    def skip(self, name: str, problem: str) -> None:
        """Record a file that gives no text."""
        self.entries.append(Entry(name, -1, problem))

    def by_entry(self, values: Array) -> Array:
        """Turn a whole number for each document into one for each entry, which is -1 where there is no text."""
        return np.asarray(np.r_[values, -1][[entry.document for entry in self.entries]])

    def problems(self, units: Array | None = None) -> list[str]:
        """Each entry's problem, or "". Given each document's unit, having none is a problem too."""
        lost = set() if units is None else set(np.flatnonzero(units < 0).tolist())
        return [entry.problem or (UNPLACED if entry.document in lost else "") for entry in self.entries]

    def notes(self, units: Array | None = None) -> list[str]:
        """A line for each kind of problem and for each guessed encoding, with the first few names."""
        names = defaultdict(list)
        for entry, problem in zip(self.entries, self.problems(units), strict=True):
            if problem:
                names[problem.capitalize()].append(entry.name)
        names |= {f"Read as {encoding}, which is a guess": found for encoding, found in self.guesses.items()}
        return [
            f"{kind} ({len(found):,}): {', '.join(found[:EXAMPLES])}{', …' * (len(found) > EXAMPLES)}"
            for kind, found in names.items()
        ]


def are_paths(X: Any) -> bool:
    """Whether `X` names files, and is no list of texts. Strings in a list do so if such a file exists."""
    if isinstance(X, list | tuple):
        return any(isinstance(item, PathLike) or (isinstance(item, str) and lexists(item)) for item in X[:1])
    return isinstance(X, str | PathLike)


def as_texts(X: Any) -> list[str]:
    """Take `Documents`, a sequence or a series of strings, or one column of them. A missing one is empty."""
    refuse_after_fork()
    if isinstance(X, Documents):
        return X.texts
    if isinstance(X, str | bytes | PathLike | Mapping) or not isinstance(X, Iterable):
        raise ValueError(
            f"Give a list of texts, not one {type(X).__name__}. For a folder or a file, use read_documents."
        )
    X = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(X, nw.DataFrame | np.ndarray) and X.shape[1:] not in ((), (1,)):
        raise ValueError(f"Give one column of texts, not a table of shape {X.shape}.")
    if isinstance(X, nw.DataFrame):
        X = X.get_column(X.columns[0])
    if isinstance(X, nw.Series):
        X = [None if missing else text for text, missing in zip(X, X.is_null(), strict=True)]
    return [_as_text(text, at) for at, text in enumerate(X.ravel() if isinstance(X, np.ndarray) else X)]


def snippet(text: str, length: int) -> str:
    """The start of a text on one line, cut after a whole word.

    Examples
    --------
    >>> snippet("One\\ntwo three", 10)
    'One two…'
    """
    return excerpt(" ".join(text[: 2 * length].split()), length)


def excerpt(text: str, length: int) -> str:
    """At most `length` characters of a text, with an ellipsis if there is more."""
    if len(text) <= length:
        return text
    return (text[:length].rpartition(" ")[0] or text[: length - 1]) + "…"


def _as_text(text: Any, at: int) -> str:
    if isinstance(text, str):
        # Half of a surrogate pair, as a cut emoji leaves, cannot be written as UTF-8.
        return str(text) if text.isascii() else text.encode(errors="replace").decode()
    if text is None or (isinstance(text, float) and np.isnan(text)):
        return ""
    raise ValueError(f"Text {at} is of type {type(text).__name__}, not a string.")
