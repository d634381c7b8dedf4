"""The ways in which a column's cells can be spelled, and a first guess at which one is in use."""

import re
from collections.abc import Callable
from functools import partial

import polars as pl

from somscape.tables.inference import dates, numbers

PARSERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "point": numbers.parse_point,
    "comma": numbers.parse_comma,
    "either": numbers.parse_either,
    "year-first": partial(dates.parse_dates, order="year-first"),
    "day-first": partial(dates.parse_dates, order="day-first"),
    "month-first": partial(dates.parse_dates, order="month-first"),
    "serial": dates.parse_serials,
    "time": dates.parse_times,
}
NUMBERS = ("point", "comma", "either")
DATES = ("year-first", "day-first", "month-first", "serial")
RIVALS = {"point": "comma", "comma": "point", "day-first": "month-first", "month-first": "day-first"}

# "None" is not here: in a category it is a real value.
MISSING_MARKERS = frozenset(
    {
        "",
        "NA",
        "N/A",
        "n/a",
        "N/a",
        "n.a.",
        "N.A.",
        "<NA>",
        "NaN",
        "nan",
        "NAN",
        "NaT",
        "NULL",
        "null",
        "Null",
    }
    | {"?", "-", "--", "---", "–", "—", ".", "..", "\\N", "(null)", "(blank)"}
    | {"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
NO_NUMBER_MARKERS = MISSING_MARKERS | {"None", "none", "NONE", "na", "missing", "Missing", "nil"}
_SAMPLE_CELLS = 200
# What the start of a cell must look like before a parser is worth compiling.
_NUMBER_OUTLINE = re.compile(r"\W*(?:\w{1,3}[^\w.,-]+-?|[A-Z]{3}|kr|Rs)?[.,]?\d")
_DATE_OUTLINE = re.compile(rf"\s*(?:\d+[^\d,]|\d{{8}}|{dates.MONTH}|{dates.WEEKDAY})", re.IGNORECASE)


def parse(cells: pl.Series, spelling: str) -> pl.Series:
    """Cells as Float64, null where they cannot be read. A format's own numbers and dates pass through."""
    if cells.dtype.is_temporal() and spelling not in NUMBERS:
        return dates.native_values(cells)
    if cells.dtype.is_numeric() and spelling not in DATES:
        return cells.cast(pl.Float64)
    return PARSERS[spelling](cells.cast(pl.String))


def readable(cells: pl.Series, spelling: str) -> int:
    """How many of the cells the spelling reads."""
    return len(cells) - parse(cells, spelling).null_count()


def guess_spelling(cells: pl.Series, choices: tuple[str, ...]) -> str | None:
    """The first of `choices` that reads the most of a sample, if it reads at least half of the different cells."""
    if not choices:
        return None
    if cells.dtype.is_temporal() and (cells.dtype == pl.Time or not set(choices).isdisjoint(DATES)):
        return "time" if cells.dtype == pl.Time else "year-first"
    if cells.dtype.is_numeric() and choices[0] in NUMBERS:
        return "point"
    filled = cells.drop_nulls()
    sample = filled.gather_every(1 + len(filled) // _SAMPLE_CELLS).cast(pl.String).to_list()
    distinct = [cell for cell in dict.fromkeys(sample) if cell.strip() not in NO_NUMBER_MARKERS]
    best = None
    most = (len(distinct) - 1) // 2
    for spelling in choices:
        outline = _NUMBER_OUTLINE if spelling in (*NUMBERS, "serial") else _DATE_OUTLINE
        if sum(bool(outline.match(cell[:60])) for cell in distinct) <= max(most, 0):
            continue
        if (read := readable(pl.Series(distinct), spelling)) > most:
            best = spelling
            most = read
        if most == len(distinct):
            break
    return best
