"""Numbers as people type them: with either decimal mark, thousands marks, currency and percent signs."""

import polars as pl

_UNIT = (
    r"(?:[A-Z]{0,2}\p{Sc}|%|USD|EUR|GBP|CHF|CZK|PLN|RUB|JPY|CNY|INR|SEK|NOK|DKK|CAD|AUD|Kč|zł|kr|Ft|руб|Rs)"
)
_MINUS = "-−–"
_OTHER_FORMS = dict(zip("−０１２３４５６７８９．", "-0123456789.", strict=True))
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:[,\s'’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|[0-9]*)(?:\.[0-9]*)?"
_AMOUNT = rf"(?:{_UNIT}\s?)?[{_MINUS}+]?{_DIGITS}(?:\s?{_UNIT})?"
# Accounts write a debt in brackets, or with the sign last.
_DRESSED = rf"^(?:[{_MINUS}+]?{_AMOUNT}|\({_AMOUNT}\)|{_AMOUNT}-)$"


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
