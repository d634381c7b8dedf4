"""Numbers as people type them: with either decimal mark, thousands marks, signs, units and shorthand."""

import re
from collections.abc import Callable, Iterable

import polars as pl

CURRENCY = (
    r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CZK|PLN|RUB|JPY|CNY|INR|SEK|NOK|DKK|CAD|AUD|Kč|zł|kr|Ft|руб|Rs)"
)
SIGNS = r"[%\p{Sc}]"
EITHER_MARK = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_UNIT = rf"(?:{CURRENCY}|%)"
_MINUS = "-−–"
_OTHER_FORMS = dict(zip("−０１２３４５６７８９．", "-0123456789.", strict=True))
_FULL_WIDTH = _OTHER_FORMS | dict(zip("－＋，％", "-+,%", strict=True))
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:[,\s'’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|[0-9]*)(?:\.[0-9]*)?"
_AMOUNT = rf"(?:{_UNIT}\s?)?[{_MINUS}+]?{_DIGITS}(?:\s?{_UNIT})?"
# Accounts write a debt in brackets, or with the sign last.
_DRESSED = rf"^(?:[{_MINUS}+]?{_AMOUNT}|\({_AMOUNT}\)|{_AMOUNT}-)$"
_BOUND = r"^(?:[<>]=?|[≤≥~≈])\s?|\s?\+$"
MAGNITUDES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "mm": 1e6, "million": 1e6}
MAGNITUDES |= {"b": 1e9, "bn": 1e9, "billion": 1e9, "t": 1e12, "tn": 1e12, "trillion": 1e12}
_MAGNITUDE = rf"([0-9])\s?((?i:{'|'.join(MAGNITUDES)}))\b"
# With no currency, 100m is a length, 290 K a temperature and 34B a size.
_PLAIN_MAGNITUDE = r"[0-9](?:[kKM]|\s?(?i:bn|thousand|[mb]illion))$|[.,][0-9]+B$"
_DRESSED_OUTLINE = re.compile(r"\W*(?:[A-Za-zč]{1,3}[^\w-]+|[A-Z]{3})?\d[\d.,．，\s]*(?:\D{1,16}[23]?)?")
_MEASURE = re.compile(r"[-+−]?[0-9][0-9.,]*(\s?(?:[^\W\d_]|°)[^\s\d]*[23]?(?: [^\W\d_]+)?)")
_RATE = re.compile(r"[^\w/]*[0-9][0-9.,]*(\s?/[^\W\d_]+)")  # $1,200/mo


def parse_point(cells: pl.Series) -> pl.Series:
    """Cells as Float64 if the decimal mark is a point; null where a cell is no such number."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    cell = pl.first().str.strip_chars().str.strip_prefix("'").str.replace_many(_OTHER_FORMS)
    left = (values.is_null() & cells.is_not_null()).arg_true()
    stripped = cells.gather(left).to_frame().select(cell).to_series()
    plain = stripped.cast(pl.Float64, strict=False)
    return values.scatter(left, plain.fill_null(_undressed(stripped)) if plain.has_nulls() else plain)


def parse_comma(cells: pl.Series) -> pl.Series:
    """Cells as Float64 if the decimal mark is a comma."""
    if cells.str.contains(".", literal=True).any():
        return parse_point(cells.str.replace_many([",", "."], [".", ","]))
    return parse_either(cells)


def parse_either(cells: pl.Series) -> pl.Series:
    """Cells as Float64 if both a point and a comma are decimal marks."""
    return parse_point(cells.str.replace(",", ".", literal=True))


def parse_shorthand(cells: pl.Series, parser: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Cells such as €118.5M, or bounds such as 90+ and <0.01, which count as the bound itself."""
    cell = pl.first().str.strip_chars().str.replace_many(_FULL_WIDTH).str.replace(_BOUND, "")
    is_scaled = cell.str.contains(CURRENCY) | cell.str.contains(_PLAIN_MAGNITUDE)
    word = pl.when(is_scaled).then(cell.str.extract(_MAGNITUDE, 2).str.to_lowercase())
    bare, factor = cells.to_frame().select(
        bare=pl.when(is_scaled).then(cell.str.replace(_MAGNITUDE, "${1}")).otherwise(cell),
        factor=word.replace_strict(MAGNITUDES, default=1.0),
    )
    return (parser(bare) * factor).round_sig_figs(15)


def may_be_dressed(cell: str) -> bool:
    """Whether a cell has the outline of one number with a sign, a bound or a word beside it."""
    return bool(_DRESSED_OUTLINE.fullmatch(cell[:60]))


def common_unit(cells: Iterable[str]) -> str:
    """The unit, such as "kg", if all the cells that have one have the same; otherwise ""."""
    found = (_MEASURE.fullmatch(cell.strip()) or _RATE.fullmatch(cell.strip()) for cell in cells)
    units = {match[1].strip().lower().rstrip(".") for match in found if match}
    singular = min(units, key=len, default="")
    return singular if units <= {singular, f"{singular}s"} else ""


def without_unit(cells: pl.Series, unit: str) -> pl.Series:
    """The cells with a unit cut off their ends."""
    singular = unit.removesuffix("s") if len(unit) > 2 else unit
    return cells.str.replace(rf"(?i)([0-9])\s?{pl.escape_regex(singular)}s?\.?\s*$", "${1}")


def _undressed(cells: pl.Series) -> pl.Series:
    cell = pl.first()
    size = cell.str.replace_all(r"[^0-9.]+", "").cast(pl.Float64, strict=False)
    signed = pl.when(cell.str.contains(f"[{_MINUS}(]")).then(-size).otherwise(size)
    return cells.to_frame().select(pl.when(cell.str.contains(_DRESSED)).then(signed)).to_series()


def marks_thousands(cells: pl.Series) -> bool:
    """Whether a mark that always has three digits after it must be a thousands mark.

    A program that writes decimals gives them to every number, or else drops their last zeros. So "214" beside
    "12,660" was written with neither rule. Prices in dollars and pounds have no decimal comma.
    """
    bare = cells.str.contains(r"^[^0-9.,]*[1-9][0-9]{1,2}[^0-9.,]*$").any()
    padded = cells.str.contains(r"[.,][0-9]{2}0").any()
    return bool((bare and padded) or cells.str.contains(r"[$£¥][0-9]+,").any())


def marks_decimals(cells: pl.Series) -> bool:
    """Whether such a mark is a decimal mark: as thousands, many values would be just over 1,000 and none under."""
    distinct = cells.filter(cells.str.contains("[0-9]")).unique()
    low = distinct.str.contains(r"^[^0-9]*[1-9][.,]").sum()
    return len(distinct) >= 20 and distinct.str.contains("[.,]").all() and low >= len(distinct) / 5
