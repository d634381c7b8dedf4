"""Cells as numbers in SQL, whether the database holds them as numbers or as they were typed."""

import re

from somscape.reports.sql.program import Program, Sql, case, number
from somscape.segments.explain.sql_text import literal
from somscape.tables.inference.numbers import CURRENCY, MAGNITUDES
from somscape.tables.inference.spelling import Notation

DIGITS = "0123456789"
SPACES = " \t\u00a0\u202f"
_THOUSANDS = " \u00a0\u202f'’"
_SIGNS = "-−–("
_SYMBOLS = "$€£¥₹₽₩₪₺₴¢"
_CURRENCIES = re.findall(r"\|(\w+)", CURRENCY)


def text_of(program: Program, cell: str) -> Sql:
    """A cell of any type as text, without the spaces round it."""
    return program.let(trimmed(f"CAST({cell} AS TEXT)", SPACES))


def trimmed(text: str, characters: str, side: str = "") -> str:
    """`text` without any of these characters at its ends, or only at the side "L" or "R"."""
    return f"{side}TRIM({text}, {literal(''.join(dict.fromkeys(characters)))})"


def replaced(text: str, characters: str, new: str = "") -> str:
    for character in characters:
        text = f"REPLACE({text}, {literal(character)}, {literal(new)})"
    return text


def plain_number(program: Program, text: str) -> Sql:
    """The number that a text spells as a program would write it; NULL for any other text."""
    name = program.let(text)
    return program.let(
        f"CASE WHEN {program.dialect.is_number.format(name)} THEN CAST({name} AS DOUBLE PRECISION) END"
    )


def typed_number(program: Program, cell: str, notation: Notation) -> Sql:
    """A number as a person would type it, with its decimal mark, thousands marks, currency and unit."""
    text = text_of(program, cell)
    if notation.spelling == "comma":
        is_grouped = f"{text} LIKE '%,%' OR {trimmed(text, SPACES + _SYMBOLS + ''.join(_CURRENCIES), 'R')} LIKE '%.___'"
        pointed = replaced(replaced(text, "."), ",", ".")
        text = program.let(
            f"CASE WHEN {program.dialect.is_text.format(cell)} AND ({is_grouped}) THEN {pointed} ELSE {text} END"
        )
    elif notation.spelling == "either":
        text = program.let(replaced(text, ",", "."))
    plain = plain_number(program, text)
    rest = program.let(f"CASE WHEN {plain} IS NULL THEN {text} END")
    return program.let(f"COALESCE({plain}, {_dressed_number(program, rest, notation)})")


def _dressed_number(program: Program, text: Sql, notation: Notation) -> str:
    bounds = "<>=≤≥~≈" * notation.shorthand
    body = program.let(trimmed(text, f"{SPACES}{_SIGNS}{_SYMBOLS}{bounds}+'%{''.join(_CURRENCIES)}", "L"))
    suffix = program.let(trimmed(body, f"{DIGITS}.,{_THOUSANDS}", "L"))
    digits = f"SUBSTR({body}, 1, LENGTH({body}) - LENGTH({suffix}))"
    size = plain_number(program, replaced(digits, f",{_THOUSANDS}"))
    word = f"LOWER({trimmed(suffix, SPACES + _SYMBOLS + '-).' + '+' * notation.shorthand)})"
    factors = {**(MAGNITUDES if notation.shorthand else {}), "%": 1.0}
    unit = notation.unit.lower()
    factors |= dict.fromkeys(
        ["", *map(str.lower, _CURRENCIES), *[unit, f"{unit}s", unit.removesuffix("s")] * bool(unit)], 1.0
    )
    factor = case(word, ((literal(word), number(factor)) for word, factor in factors.items()))
    is_negative = f"LENGTH({replaced(text, _SIGNS)}) < LENGTH({text})"
    return f"{size} * {factor} * CASE WHEN {is_negative} THEN -1 ELSE 1 END"
