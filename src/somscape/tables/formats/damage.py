"""One message for a file that its format's library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError, EOFError, RecursionError)


@contextmanager
def unless_damaged(title: str, format_name: str, *faults: type[BaseException]) -> Iterator[None]:
    """Turn the usual errors of parsers, and a library's own `faults`, into one that names the file."""
    try:
        yield
    except _FAULTS + faults as error:
        reason = str(error).partition("\n")[0][:200]
        raise ValueError(f"{title} is damaged or is not {format_name} ({reason}).") from error
