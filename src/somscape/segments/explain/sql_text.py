"""Users' names and cells as SQL, in which they stay text."""

from collections.abc import Iterable

from somscape.wording import quote

# A database that takes these for booleans gives them back as true and false, or as 1 and 0.
TRUTHS = dict.fromkeys(("true", "t", "yes", "y"), ("true", "1")) | dict.fromkeys(
    ("false", "f", "no", "n"), ("false", "0")
)


def literal(text: str, mark: str = "'") -> str:
    """A string, as standard SQL writes it."""
    if "\0" in text:
        raise ValueError(f"SQL cannot hold {quote(text)}, which has a NUL character.")
    return mark + text.replace(mark, mark * 2) + mark


def identifier(name: str) -> str:
    """The name of a table or a column."""
    return literal(name, '"')


def literals(texts: Iterable[str]) -> str:
    """A list for ``IN``."""
    return f"({', '.join(map(literal, dict.fromkeys(texts)))})"
