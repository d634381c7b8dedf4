"""What a user should know about how their data was read and used."""

from collections.abc import Iterable
from typing import Any, Self

from somscape.wording import some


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

    def with_examples(self) -> str:
        """The sentence with the first examples, for the user's own screen."""
        return _sentence(self.column, self.illustrated, self.remedy)

    def within(self, title: str) -> "Note":
        """The same note, said of one of several files or sheets."""
        return Note(self.code, f"{title}: {self.message}", self.column, self.examples, self.remedy)


def _sentence(column: str | None, message: str, remedy: str) -> str:
    subject = "" if column is None else f"{column}: "
    return f"{subject}{message}; {remedy}." if remedy else f"{subject}{message}."
