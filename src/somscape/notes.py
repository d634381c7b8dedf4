"""What a user should know about how their data was read and used."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

from somscape.wording import quote, some

_MAX_CHOICES = 20


class Note(str):
    """A finding, which is also the sentence that tells it.

    The sentence quotes no cell, so it may go into any page or file. Code reads the fields, never the sentence.

    Parameters
    ----------
    code : str
        The kind of finding, such as "unreadable_cells".
    message : str
        What was found or done, with no cell in it and no full stop.
    column : str, optional
        The column that it is about.
    examples : iterable, optional
        Cells as they were typed. They may be private, so only `with_examples` shows them.
    remedy : str, optional
        How to get another result.

    Examples
    --------
    >>> note = Note("unreadable_cells", "read 1 cell as missing", column="age", examples=["ask Jane"])
    >>> note, note.with_examples()
    ('age: read 1 cell as missing.', "age: read 1 cell as missing ('ask Jane').")
    """

    code: str
    message: str
    column: str | None
    examples: tuple[str, ...]
    remedy: str

    def __new__(
        cls,
        code: str,
        message: str,
        column: str | None = None,
        examples: Iterable[object] = (),
        remedy: str = "",
    ) -> Self:
        note = super().__new__(cls, _sentence(column, message, remedy))
        note.code = code
        note.message = message
        note.column = column
        note.examples = tuple(map(str, examples))
        note.remedy = remedy
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, self.message, self.column, self.examples, self.remedy

    @property
    def illustrated(self) -> str:
        """The message with the first examples, for the user's own screen."""
        return f"{self.message} ({some(self.examples)})" if self.examples else self.message

    @property
    def finding(self) -> str:
        """The sentence without the remedy, for a page, where there are no options to type."""
        return _sentence(self.column, self.message, "")

    def with_examples(self) -> str:
        """The sentence with the first examples, for the user's own screen."""
        return _sentence(self.column, self.illustrated, self.remedy)

    def within(self, title: str) -> "Note":
        """The same note, said of one of several files or sheets."""
        return Note(self.code, f"{title}: {self.message}", self.column, self.examples, self.remedy)


class ReadingWarning(UserWarning):
    """Tells a program's user what the command would print: its `note`, with examples."""

    def __init__(self, note: Note) -> None:
        super().__init__(note)
        self.note = note

    def __str__(self) -> str:
        return self.note.with_examples()


def warn(notes: Iterable[Note]) -> None:
    """Issue a `ReadingWarning` for each note, at the line that called this package."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith("somscape."):
        level += 1
    for note in notes:
        warnings.warn(ReadingWarning(note), stacklevel=level)


class RemediableError(ValueError):
    """A `cause` that names no option, which is all that a page shows, and a `remedy` for the terminal."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class AmbiguousError(RemediableError):
    """A file can be read in several ways, and none is safe to assume.

    Parameters
    ----------
    cause : str
        What is in doubt, as a sentence that names no option.
    option : str
        The field of `Settings`, and the command's option, that settles it.
    choices : mapping
        Each value of that option, and what it would give: a cell under that reading, say. "" adds nothing.

    Examples
    --------
    >>> print(AmbiguousError("It has 2 sheets.", "sheet", {"May": "", "June sales": "31 rows"}))
    It has 2 sheets. Choose with --sheet May or --sheet 'June sales' (31 rows).
    """

    def __init__(self, cause: str, option: str, choices: Mapping[str, str]) -> None:
        ways = [
            f"--{option} {quote(value) if ' ' in value else value}" + (f" ({result})" if result else "")
            for value, result in list(choices.items())[:_MAX_CHOICES]
        ]
        super().__init__(cause, f"Choose with {' or '.join(ways)}.")
        self.args = (cause, option, choices)  # From which it is unpickled
        self.option = option
        self.choices = dict(choices)


def _sentence(column: str | None, message: str, remedy: str) -> str:
    subject = "" if column is None else f"{column}: "
    return f"{subject}{message}; {remedy}." if remedy else f"{subject}{message}."
