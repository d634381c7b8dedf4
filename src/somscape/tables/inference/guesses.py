"""Rules of thumb for what a column is, from its name and the counts of its values."""

import re

import numpy as np

from somscape.arrays import Array
from somscape.tables.inference.dates import MONTH, WEEKDAY
from somscape.tables.inference.tallies import ValueTally

_MAX_CODES = 20
_MAX_GROUPED_CODES = 100
_MIN_ROWS = 20
_IDENTIFIER_WORDS = {"id", "uid", "uuid", "guid", "key", "ref", "zip", "zipcode", "postcode", "phone", "ssn"}
_SERIAL_WORDS = {"no", "nr", "number", "code", "index", "row"}
_CODE_WORDS = {
    "code",
    "type",
    "class",
    "category",
    "group",
    "region",
    "channel",
    "status",
    "district",
    "zone",
}
_DATE_WORDS = {"date", "datum", "datetime", "dob", "birthdate"}
_WHEN_WORDS = {"date", "calendar", "start", "end"}
# The last word of a name, and the most that such a part of a date can be.
_CALENDAR = {"year": 2100, "yr": 2100, "month": 12, "mon": 12, "week": 53, "weekday": 7, "day": 31} | {
    "hour": 25,
    "hr": 25,
    "minute": 60,
    "min": 60,
}
_PLACE_WORDS = {"lat", "latitude", "lon", "lng", "longitude", "easting", "northing"}
_SENTINEL = re.compile(r"-1|-9+[89]?|-[1-9]00+|-7{2,}|-8{2,}|9{2,}[89]|-?9{2,}\.9+|-32768")
_SCALES = (
    "very low|low|medium|med|moderate|high|very high",
    "very small|small|medium|med|large|big|very large",
    "xxs|xs|s|m|l|xl|xxl|xxxl",
    "very poor|very bad|poor|bad|fair|average|good|very good|excellent",
    "never|rarely|seldom|occasionally|sometimes|often|usually|very often|always",
    "strongly disagree|disagree|somewhat disagree|neutral|neither agree nor disagree|somewhat agree|agree"
    "|strongly agree",
    "very dissatisfied|dissatisfied|neutral|satisfied|very satisfied",
    "none|mild|moderate|severe",
)


def words(name: str) -> list[str]:
    """The words of a name: "CustomerID" and "customer_id" both give ["customer", "id"]."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]


def named_as_identifier(name: str) -> bool:
    """Whether the name says that the values only tell rows or things apart."""
    parts = words(name)
    return parts[-1] in _IDENTIFIER_WORDS or parts[0] == "id"


def named_as_date(name: str) -> bool:
    """Whether the name says that the values are dates: "order_date", but not "sales to date"."""
    parts = words(name)
    return bool({parts[0], parts[-1]} & _DATE_WORDS) and "to" not in parts


def tells_when_or_where(name: str, values: Array, whole: bool) -> bool:
    """Whether a number with these different values is a part of a date or time, or a coordinate."""
    parts = words(name)
    low = values[0]
    high = values[-1]
    # Metres on a national grid are large, and close together.
    on_grid = not whole and len(values) > 100 and min(abs(low), abs(high)) > max(2e5, 3 * (high - low))
    if on_grid or _PLACE_WORDS & {parts[0], parts[-1]}:
        return True
    if "per" in parts or not whole:
        return False
    if parts[-1] not in _CALENDAR or low < -1 or high > _CALENDAR[parts[-1]]:
        return False
    if len(parts) == 1:
        return low >= 1900 if parts == ["year"] else len(parts[0]) > 3 or parts == ["day"]
    # "wait_time_min" may be a duration, but one that ends at 59 is a clock's.
    return (
        bool(_WHEN_WORDS & set(parts)) or parts[:2] == ["day", "of"] or ("time" in parts and high in (23, 59))
    )


def names_days_or_months(levels: list[str]) -> bool:
    """Whether a category's levels are the names of weekdays or months."""
    return len(levels) >= 4 and any(
        all(re.fullmatch(names, level, re.I) for level in levels) for names in (WEEKDAY, MONTH)
    )


def is_serial(name: str, tally: ValueTally) -> bool:
    """Whether integers identify rows or things, and measure nothing."""
    if not tally.whole:
        return False
    all_different = tally.repeats == 0 and tally.counts.max() == 1
    if named_as_identifier(name):
        return all_different or len(tally.values) > 50
    if words(name)[-1] in _SERIAL_WORDS and len(tally.values) > 50:
        return all_different or words(name)[-1] != "index"
    long = tally.values[0] >= 1e11
    return all_different and tally.filled >= _MIN_ROWS and (long or tally.counts_up > 0.9 * tally.filled)


def is_code(name: str, values: Array, counts: Array) -> str | None:
    """Why different integers with these counts look like the codes of a category, if they do."""
    if len(values) < 2 or counts.sum() < max(_MIN_ROWS, 2 * len(values)):
        return None
    if len(values) <= 50 and (named_as_identifier(name) or words(name)[-1] in _CODE_WORDS):
        return "integers named like a code"
    if len(values) == 2:
        return "two values" if values.tolist() in ([0, 1], [1, 2]) else None
    if len(values) <= _MAX_CODES and _is_jagged(values, counts):
        return "integers with jagged counts"
    if len(values) <= _MAX_GROUPED_CODES and _is_grouped(values, counts):
        return "integers in numbered groups"
    return None


def _is_jagged(values: Array, counts: Array) -> bool:
    """Whether the counts have a deep valley that chance does not explain, as a quantity's rarely do."""
    if np.median(np.diff(values)) > 2:  # Speed limits and pack sizes pile up at round numbers.
        return False
    rim = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    deep = (rim > 3 * counts) & (rim - counts > 4 * np.sqrt(rim + counts))
    return bool(deep.any()) and len(values) > 3


def _is_grouped(values: Array, counts: Array) -> bool:
    """Whether the values come in runs, like 201-209, 301-311 and 401-414, with many rows in several."""
    steps = np.diff(values)
    starts = np.r_[0, np.flatnonzero(steps > 30) + 1]
    shares = np.add.reduceat(counts, starts) / counts.sum()
    hundreds = (values[starts] % 100 <= 1).mean() > 0.7
    return bool((steps == 1).mean() > 0.6 and (shares > 0.02).sum() >= 3 and hundreds)


def far_codes(values: Array, counts: Array) -> list[float]:
    """Values such as -200 or 9999 that lie so far from the others that they must stand for "missing"."""
    if len(values) < 6:
        return []
    found = []
    for value, n, others in ((values[0], counts[0], values[1:]), (values[-1], counts[-1], values[-2::-1])):
        if not _SENTINEL.fullmatch(f"{value:.10g}"):
            continue
        gap = abs(others[0] - value)
        spread = abs(others[-1] - others[0])
        spacing = np.median(abs(np.diff(others[:20])))
        # A repeated -200 below values that are never negative need not be as far.
        below_zero = value <= -9 and others.min() >= 0 and n >= 3 and gap > 8 * spacing
        if below_zero or gap > spread * (5 if n < 3 else 1 if value < 0 else 2):
            found.append(float(value))
    return found


def is_lone_negative(code: float, values: Array) -> bool:
    """Whether `code` is the only negative among different values, and is not one end of a scale such as -1, 1."""
    return set(values[values < 0].tolist()) == {code} and set(values.tolist()) != {code, -code}


def may_be_day_numbers(values: Array) -> bool:
    """Whether integers all lie where a spreadsheet's dates from 2010 to 2035 do."""
    return bool(len(values) >= 10 and values[0] >= 40_179 and values[-1] <= 49_674)


def known_order(levels: list[str]) -> list[str] | None:
    """The levels from lowest to highest, if they belong to a usual scale such as low, medium, high."""
    by_key = {level.casefold().replace("_", " "): level for level in levels}
    for scale in _SCALES:
        ordered = [by_key[key] for key in scale.split("|") if key in by_key]
        if len(ordered) == len(levels) >= 3:
            return ordered
    return None


def names_rows(counts: Array) -> bool:
    """Whether labels with these counts are too many, and too thinly spread, to be a category."""
    rows = counts.sum()
    nearly_all_different = rows >= 8 and len(counts) > 0.9 * rows
    return bool(nearly_all_different or (len(counts) > 50 and np.sort(counts)[-20:].sum() < rows / 2))


def is_prose(cells: list[str]) -> bool:
    """Whether cells are free text, and not names or keys."""
    sample = cells[:200]
    return sum(len(cell.split()) for cell in sample) > 3 * len(sample)
