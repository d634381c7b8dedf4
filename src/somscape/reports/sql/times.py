"""Dates, times of day and durations in SQL. All are taken apart as text, which every database does alike."""

from somscape.reports.sql.numbers import DIGITS, plain_number, replaced, trimmed
from somscape.reports.sql.program import Program, Sql, case
from somscape.segments.explain.sql_text import literal
from somscape.tables.inference.dates import MONTHS
from somscape.tables.inference.spelling import Notation

DAY = 86_400
_EPOCH = 719_469  # The day number of 1970-01-01, in a calendar whose years begin in March


def date_seconds(program: Program, text: Sql, notation: Notation) -> Sql:
    """Seconds since 1970, in UTC."""
    before, after = _split(program, f"LOWER({text})", ":")
    day = program.let(f"CASE WHEN {after} = '' THEN {before} ELSE {trimmed(before, DIGITS, 'R')} END")
    hour = f"SUBSTR({before}, LENGTH({day}) + 1)"
    clock = _clock_seconds(program, hour, after)
    zone = program.let(trimmed(after, f"{DIGITS}:. apmzutcg", "L"))
    hours = plain_number(program, f"SUBSTR({zone}, 2, 2)")
    minutes = plain_number(program, f"SUBSTR({replaced(zone, ':')}, 4, 2)")
    offset = f"(3600 * {hours} + 60 * COALESCE({minutes}, 0)) * CASE WHEN {zone} LIKE '-%' THEN -1 ELSE 1 END"
    days = _days(program, trimmed(day, " t,", "R"), notation)
    return program.let(f"{DAY} * {days} + COALESCE({clock}, 0) - COALESCE({offset}, 0)")


def time_hours(program: Program, text: Sql) -> Sql:
    """Hours since midnight."""
    return program.let(f"{_clock_seconds(program, *_split(program, f'LOWER({text})', ':'))} / 3600")


def duration_seconds(program: Program, text: Sql) -> Sql:
    """The seconds in 4:05, 26:04:05 or "1 day 02:04:05"."""
    body = program.let(trimmed(f"LOWER({text})", "-", "L"))
    before, after = _split(program, body, " day")
    days = f"CASE WHEN {before} = {body} THEN 0 ELSE {plain_number(program, before)} END"
    clock = f"CASE WHEN {before} = {body} THEN {body} ELSE COALESCE(NULLIF({trimmed(after, 's, ')}, ''), '0:0') END"
    first, rest = _split(program, clock, ":")
    second, third = _split(program, rest, ":")
    minutes = program.let(f"60 * {plain_number(program, first)} + {plain_number(program, second)}")
    seconds = f"COALESCE(60 * {minutes} + {plain_number(program, third)}, {minutes})"
    return program.let(f"({DAY} * {days} + {seconds}) * CASE WHEN {text} LIKE '-%' THEN -1 ELSE 1 END")


def _clock_seconds(program: Program, hour: str, rest: Sql) -> Sql:
    """`rest` is what follows the hour and its colon."""
    hours = plain_number(program, hour)
    minutes = plain_number(program, f"SUBSTR({rest}, 1, 2)")
    seconds = plain_number(
        program, f"CASE WHEN SUBSTR({rest}, 3, 1) = ':' THEN SUBSTR({rest}, 4, 2) ELSE '0' END"
    )
    afternoon = f"{rest} LIKE '%p%' AND {hours} < 12"
    midnight = f"{rest} LIKE '%a%' AND {hours} = 12"
    shift = f"CASE WHEN {afternoon} THEN 12 WHEN {midnight} THEN -12 ELSE 0 END"
    return program.let(f"3600 * ({hours} + {shift}) + 60 * {minutes} + {seconds}")


def _days(program: Program, text: str, notation: Notation) -> Sql:
    typed = program.let(text)
    joined = f"SUBSTR({typed}, 1, 4) || ' ' || SUBSTR({typed}, 5, 2) || ' ' || SUBSTR({typed}, 7)"
    spaced = f"REPLACE({replaced(typed, '-/.,', ' ')}, '  ', ' ')"
    is_joined = f"LENGTH({typed}) = 8 AND {trimmed(typed, DIGITS)} = ''"
    first, rest = _split(program, f"CASE WHEN {is_joined} THEN {joined} ELSE {spaced} END", " ")
    second, third = _split(program, rest, " ")
    a, b, c = (_day_part(program, part) for part in (first, second, third))
    year_first = f"{a} > 999"
    month_first = (
        f"{first} >= 'a' OR {second} < 'a'" if notation.spelling == "month-first" else f"{first} >= 'a'"
    )
    short = f"{c} + 100 * CEIL(({notation.first_year} - {c}) / 100)"
    year = f"CASE WHEN {year_first} THEN {a} WHEN {c} < 100 THEN {short} ELSE {c} END"
    month = program.let(f"CASE WHEN {year_first} THEN {b} WHEN {month_first} THEN {a} ELSE {b} END")
    day = f"CASE WHEN {year_first} THEN COALESCE({c}, 1) WHEN {month_first} THEN {b} ELSE {a} END"
    years = program.let(f"{year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END")
    months = f"({month} + CASE WHEN {month} < 3 THEN 9 ELSE -3 END)"
    leap_days = f"FLOOR({years} / 4) - FLOOR({years} / 100) + FLOOR({years} / 400)"
    return program.let(f"365 * {years} + {leap_days} + FLOOR((153 * {months} + 2) / 5) + {day} - {_EPOCH}")


def _day_part(program: Program, text: Sql) -> Sql:
    """A number, as in 3 or 3rd, or a month's name."""
    months = [(literal(name), number) for number, name in enumerate(MONTHS, 1)]
    named = case(f"SUBSTR({text}, 1, 3)", months)
    return program.let(f"COALESCE({plain_number(program, trimmed(text, 'stndrh', 'R'))}, {named})")


def _split(program: Program, text: str, mark: str) -> tuple[Sql, Sql]:
    """What comes before the first `mark`, and what comes after it, which is empty if there is none."""
    whole = program.let(text)
    place = f"{program.dialect.position}({whole} || {literal(mark)}, {literal(mark)})"
    return program.let(f"SUBSTR({whole}, 1, {place} - 1)"), program.let(
        f"SUBSTR({whole}, {place} + {len(mark)})"
    )
