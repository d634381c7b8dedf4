"""Numbers that stand for "missing", such as -999.

To take a number for such a code deletes it, so the file must leave no reasonable doubt: the number is one that
people use as a code, it lies far from the rest of its column, and it is no plausible price or temperature.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.tables.inference import names
from somscape.tables.inference.guesses import FEW_VALUES
from somscape.tables.inference.tallies import ValueTally

_NINES = re.compile(r"-?9{2,}(?:\.9+)?|-?9{2,}[78]|-9\.9+")
_OTHER_CODES = re.compile(r"-[1789]|-?9[78]|-?([78])\1+|-[1-9]00+|-?3276[78]|65535|-?214748364[78]")
_FILL_VALUE = 1e20  # NetCDF and GIS files fill with 1e20, 9.97e36 or -3.4e38.
_LEAST_OTHERS = 2


class Outlier(NamedTuple):
    """A value that looks like a code and lies apart from its column, and whether it is one beyond doubt."""

    value: float
    certain: bool


def find_outliers(name: str, tally: ValueTally) -> list[Outlier]:
    """The values at either end of a column that may stand for "missing"."""
    values = tally.values
    first = _count_codes(values)
    stop = len(values) - _count_codes(values[::-1])
    if stop - first == len(values) or stop - first < _LEAST_OTHERS:
        return []
    others = values[first:stop]
    spread = others[-1] - others[0]
    is_money = _is_money(name, tally, others)
    found = []
    for place in (*range(first), *range(stop, len(values))):
        value = float(values[place])
        distance = max(others[0] - value, value - others[-1])
        is_nines = bool(_NINES.fullmatch(f"{value:.10g}"))
        if is_nines and value <= -99:  # Hardly a measurement comes to just this, so it need not lie as far.
            apart = distance > spread / 2 or (
                others[0] >= 0 and distance > 8 * np.median(np.diff(others[:20]))
            )
        else:
            apart = distance > 2 * spread and _is_continuous(others, tally.counts[first:stop])
        if not apart:
            continue
        unmistakable = (abs(value) >= 9_999 or (is_nines and value < 0)) and distance > 5 * spread
        repeated = tally.counts[place] > 1 or (unmistakable and (is_nines or abs(value) >= _FILL_VALUE))
        found.append(Outlier(value, bool(repeated) and not _is_plausible(name, value, values, is_money)))
    return found


def shared_codes(outliers: Iterable[tuple[str, list[Outlier]]]) -> list[float]:
    """The negative codes that lie far out in several named columns, and so are the habit of the file."""
    users = Counter(
        outlier.value
        for name, found in outliers
        for outlier in found
        if outlier.value < 0 and (outlier.certain or not _is_plausible(name, outlier.value))
    )
    return [code for code, n in users.items() if n > 1]


def follows_habit(name: str, code: float, values: Array) -> bool:
    """Whether a shared code is the only negative among different values, and is no end of a scale such as -1, 1."""
    is_lone = set(values[values < 0].tolist()) == {code} and set(values.tolist()) != {code, -code}
    return is_lone and not (code > -99 and names.is_signed(name))


def _count_codes(values: Array) -> int:
    """How many of the first values look like codes. One next to an ordinary value, as -1 is to 0, does not."""
    n = 0
    while n < len(values) and _looks_like_code(float(values[n])):
        n += 1
    while n and n < len(values) and abs(values[n] - values[n - 1]) <= 1:
        n -= 1
    return n


def _looks_like_code(value: float) -> bool:
    text = f"{value:.10g}"
    return abs(value) >= _FILL_VALUE or bool(_NINES.fullmatch(text) or _OTHER_CODES.fullmatch(text))


def _is_continuous(values: Array, counts: Array) -> bool:
    """Whether values fill their range, as measurements and scales do, and unlike a few tiers of a price list."""
    seldom_repeated = len(values) >= max(FEW_VALUES / 2, counts.sum() / 2)
    return bool(len(values) >= FEW_VALUES or seldom_repeated or np.median(np.diff(values)) <= 1)


def _is_money(name: str, tally: ValueTally, values: Array) -> bool:
    ends_in_nine = np.mean([f"{value:.10g}".endswith("9") for value in values[:50]]) > 0.5
    return names.is_money(name) or bool(tally.signs.keys() - {"", "%"}) or bool(ends_in_nine)


def _is_plausible(name: str, value: float, values: Array | None = None, is_money: bool = False) -> bool:
    """Whether the value could be data in such a column: a price, a refund, a frost, or a code for "other"."""
    if abs(value) >= _FILL_VALUE:
        return False
    if is_money or names.is_money(name):
        is_refund = values is not None and -value in values
        return is_refund or value > -999 or not _NINES.fullmatch(f"{value:.10g}")
    return (-99 < value < 0 and names.is_signed(name)) or (value > 0 and names.is_code(name))
