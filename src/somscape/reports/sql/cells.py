"""A row's cells as the values of a typed table, in SQL."""

from collections import defaultdict
from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase

from somscape.reports.sql import times
from somscape.reports.sql.numbers import plain_number, replaced, text_of, typed_number
from somscape.reports.sql.program import Program, Sql, number
from somscape.segments.explain.sql_text import TRUTHS, identifier, literal
from somscape.tables import MISSING, UNSEEN, Column
from somscape.tables.inference.binding import code_values
from somscape.tables.inference.levels import as_number, level_codes
from somscape.tables.inference.spelling import DATE_ORDERS, MISSING_MARKERS, NUMBERS, Notation
from somscape.wording import quote

_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)


def cell_value(program: Program, column: Column) -> Sql:
    """What `Table.values` would give: a number, which is NULL if missing, or the code of a level."""
    if column.kind == "vector":
        raise ValueError(f"The column {quote(column.name)} cannot be put into SQL, for it holds vectors.")
    cell = f"source.{identifier(column.name)}"
    if column.has_levels:
        return _level_code(program, text_of(program, cell), column)
    value = _number(program, cell, column)
    if codes := [number(code) for code in code_values(column)]:
        return program.let(f"CASE WHEN {value} NOT IN ({', '.join(codes)}) THEN {value} END")
    return value


def _number(program: Program, cell: str, column: Column) -> Sql:
    notation = Notation(column.spelling, column.unit, column.first_year, shorthand=column.edition > 1)
    if "duration" in (column.spelling, column.native):
        return times.duration_seconds(program, text_of(program, cell))
    if column.spelling in NUMBERS and column.native == "number":
        return plain_number(program, text_of(program, cell))
    if column.spelling in NUMBERS:
        return typed_number(program, cell, notation)
    if column.spelling in DATE_ORDERS:
        return times.date_seconds(program, text_of(program, cell), notation)
    if column.spelling == "time":
        return times.time_hours(program, text_of(program, cell))
    raise ValueError(
        f"The column {quote(column.name)} cannot be put into SQL, for its cells are {column.spelling} numbers. "
        "Save it as dates, and train again."
    )


def _level_code(program: Program, text: Sql, column: Column) -> Sql:
    """The reader is asked for the code of each spelling that is known, so that the query agrees with it."""

    def codes_of(cells: Iterable[str]) -> dict[str, int]:
        cells = list(dict.fromkeys(cells))
        return dict(zip(cells, level_codes(cells, column.levels, column.missing_codes).tolist(), strict=True))

    known = [*column.levels, *column.missing_codes, *(cell.strip() for cell in column.variants)]
    # SQLite's LOWER changes only the letters A to Z, so the usual forms of the others are listed.
    forms = (form for cell in known for form in (cell, cell.lower(), cell.upper(), cell.title()))
    lowered = codes_of(form.translate(_ASCII_LOWER) for form in forms if form not in MISSING_MARKERS)
    for code, level in enumerate(column.levels):
        for form in TRUTHS.get(level.lower(), ()) if len(column.levels) <= 2 else ():
            lowered.setdefault(form, code)
    exact = codes_of([*known, *sorted(MISSING_MARKERS)])
    exact = {cell: code for cell, code in exact.items() if lowered.get(cell.lower(), UNSEEN) != code}
    branches = [
        f"WHEN {text} IS NULL THEN {MISSING}",
        *_branches(text, {literal(k): c for k, c in exact.items()}),
    ]
    lower = program.let(f"LOWER(REPLACE({text}, '  ', ' '))")
    branches += _branches(lower, {literal(cell): code for cell, code in lowered.items() if code != UNSEEN})
    if numbers := {
        number(value): code
        for cell, code in codes_of(known).items()
        if (value := as_number(cell)) is not None
    }:
        branches += _branches(plain_number(program, replaced(text, ",", ".")), numbers)
    return program.let(f"CASE {' '.join(branches)} ELSE {UNSEEN} END")


def _branches(subject: Sql, codes: dict[str, int]) -> list[str]:
    by_code = defaultdict(list)
    for value, code in codes.items():
        by_code[code].append(value)
    return [f"WHEN {subject} IN ({', '.join(values)}) THEN {code}" for code, values in by_code.items()]
