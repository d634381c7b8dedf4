"""A tile of rows lies across the lanes and is scored against units, four at a time, with the sums in registers.

The tile and the state of its search are lines of `TILE` values in one float32 work array.
"""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.kernels import shorts
from somscape.kernels.compile import helper
from somscape.kernels.lanes import (
    SINGLES,
    WIDE_SINGLES,
    Lanes,
    absolute,
    filled,
    fma,
    if_present,
    load,
    load_single_precision,
    maximum,
    minimum,
    square_root,
    store,
    total,
    transpose,
    where_less,
)

TILE = WIDE_SINGLES
GROUP = 16  # Units are searched, or ruled out, in groups of this many.
ROUNDING = 2.0**-24
TINY = 1e-17  # Squares of smaller distances lose digits in float32.
BEST, SECOND, WINNER, RUNNER_UP, SLACK, SEATS = (line * TILE for line in range(6))
COLUMNS = SEATS + GROUP * TILE


class Mode(NamedTuple):
    """Switches that are True or None: the two differ in type, so each mix compiles to a loop of its own."""

    absolute: bool | None  # City block or Chebyshev
    greatest: bool | None  # Chebyshev
    short: bool | None  # Values are rounded to int16, not to float32
    masked: bool | None  # The rows have gaps
    ranked: bool | None  # The runner-up's number is wanted


@helper
def new_work(features: int) -> Array:
    """A work array that starts on a cache line."""
    raw = np.empty(COLUMNS + (features + SINGLES + 1) * TILE + 16, np.float32)
    return raw[-(np.int64(raw.ctypes.data) // 4) % 16 :]


@helper
def _add_floats(score: Lanes, x: Lanes, w: np.float32, mode: Mode) -> Lanes:
    gap = x - w if mode.masked is None else if_present(x, x - w)
    if mode.absolute is None:
        return fma(gap, gap, score)
    return score + absolute(gap) if mode.greatest is None else maximum(score, absolute(gap))


@helper
def _add(score: Lanes, x: Lanes, w: np.float32, mode: Mode) -> Lanes:
    if mode.short is None:
        return _add_floats(score, x, w, mode)
    gap = shorts.subtract(x, w) if mode.masked is None else shorts.if_present(x, shorts.subtract(x, w))
    if mode.absolute is None:
        return shorts.add_squares(score, gap)
    return shorts.add_sizes(score, gap) if mode.greatest is None else shorts.keep_greatest(score, gap)


@helper
def _as_float(score: Lanes, mode: Mode) -> Lanes:
    if mode.short is None:
        return score
    return shorts.sums_as_floats(score if mode.greatest is None else shorts.greater_half(score))


@helper
def to_distance(score: Lanes, mode: Mode) -> Lanes:
    return square_root(score) if mode.absolute is None else score


@helper
def load_rows(work: Array, values: Array, rows: Array, frame: Array, mode: Mode) -> bool:
    """Lay up to `TILE` rows across the lanes and start a new search. False if they need the masked mode."""
    features = values.shape[1]
    for k in range(0, features, SINGLES):
        for lane in range(0, TILE, SINGLES):
            corner = COLUMNS + k * TILE + lane
            for i in range(SINGLES):
                start = rows[min(lane + i, len(rows) - 1)] * features + k
                store(work, corner + i * TILE, load_single_precision(values, start, frame, k, features - k))
            transpose(work, corner, TILE)
    size = check = zero = filled(load(work, 0), 0.0)
    for k in range(features):
        x = load(work, COLUMNS + k * TILE)
        size = _add_floats(size, x, np.float32(0), mode)
        check = check + absolute(x)
    for line in range(0, COLUMNS, TILE):
        store(work, line, zero if line in (WINNER, RUNNER_UP) else filled(zero, np.inf))
    if mode.short is None:
        store(work, SLACK, fma(to_distance(size, mode), 5 * ROUNDING, TINY))
    else:
        _round_to_shorts(work, features, mode)
    return mode.masked is not None or not np.isnan(total(check))


@helper
def _round_to_shorts(work: Array, features: int, mode: Mode) -> None:
    """Rounding moves a row and a unit by half a step in each column, and two distances are compared."""
    most = filled(load(work, 0), 0.0)
    for k in range(0, features, 2):
        low = load(work, COLUMNS + k * TILE)
        high = load(work, COLUMNS + (k + 1) * TILE)
        most = maximum(absolute(low), maximum(absolute(high), most))
        low = where_less(absolute(low), shorts.LARGEST, low, shorts.MISSING)
        high = where_less(absolute(high), shorts.LARGEST, high, shorts.MISSING)
        store(work, COLUMNS + k // 2 * TILE, shorts.pack(low, high))
    slack = to_distance(filled(most, features if mode.greatest is None else 1), mode) * 2.01
    store(work, SLACK, where_less(most, shorts.LARGEST, slack, np.inf))


@helper
def four_scores(work: Array, units: Array, first: int, mode: Mode) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The tile's scores against four units in a row: their distances, but squared for the Euclidean metric."""
    s0 = s1 = s2 = s3 = filled(load(work, 0), 0.0)
    u0 = np.uintp(first)
    u1 = np.uintp(first + 1)
    u2 = np.uintp(first + 2)
    u3 = np.uintp(first + 3)
    for k in range(np.uintp(units.shape[1])):  # Numba checks signed indices for wrapping round.
        x = load(work, COLUMNS + np.intp(k) * TILE)
        s0 = _add(s0, x, units[u0, k], mode)
        s1 = _add(s1, x, units[u1, k], mode)
        s2 = _add(s2, x, units[u2, k], mode)
        s3 = _add(s3, x, units[u3, k], mode)
    return _as_float(s0, mode), _as_float(s1, mode), _as_float(s2, mode), _as_float(s3, mode)


@helper
def _rank(work: Array, score: Lanes, number: int, mode: Mode) -> None:
    best = load(work, BEST)
    second = load(work, SECOND)
    winner = load(work, WINNER)
    loser = maximum(best, score)
    if mode.ranked is not None:
        store(
            work,
            RUNNER_UP,
            where_less(loser, second, where_less(score, best, winner, number), load(work, RUNNER_UP)),
        )
    store(work, SECOND, minimum(loser, second))
    store(work, WINNER, where_less(score, best, number, winner))
    store(work, BEST, minimum(score, best))


@helper
def _seat(work: Array, score: Lanes, slot: int, mode: Mode) -> None:
    if mode.ranked is not None:
        _rank(work, score, slot, mode)
    else:
        line = SEATS + (slot & (GROUP - 1)) * TILE
        store(work, line, minimum(score, load(work, line)))


@helper
def search_group(work: Array, units: Array, group: int, mode: Mode) -> None:
    """Go on with the search in one group.

    Ranking every unit costs as much as six columns. So, unless `ranked`, only the groups are ranked, and the
    least score is kept for each seat in a group: the winner has the best group and the best seat, and the
    runner-up differs from it in one of the two.
    """
    lowest = filled(load(work, 0), np.inf)
    for slot in range(group * GROUP, (group + 1) * GROUP, 4):
        s0, s1, s2, s3 = four_scores(work, units, slot, mode)
        _seat(work, s0, slot, mode)
        _seat(work, s1, slot + 1, mode)
        _seat(work, s2, slot + 2, mode)
        _seat(work, s3, slot + 3, mode)
        lowest = minimum(minimum(minimum(s0, s1), minimum(s2, s3)), lowest)
    if mode.ranked is None:
        _rank(work, lowest, group * GROUP, mode)


@helper
def find_seats(work: Array, mode: Mode) -> None:
    """End a search that was not `ranked`, so that `WINNER` and `SECOND` speak of units."""
    group = load(work, WINNER)
    second = load(work, SECOND)
    store(work, BEST, filled(group, np.inf))
    for seat in range(GROUP):
        _rank(work, load(work, SEATS + seat * TILE), seat, mode)
    store(work, WINNER, group + where_less(load(work, BEST), np.inf, load(work, WINNER), 0.0))
    store(work, SECOND, minimum(second, load(work, SECOND)))


@helper
def with_margin(work: Array, line: int, features: int, mode: Mode) -> Lanes:
    """The distance past which a unit is surely farther than the one on `line`, whatever was rounded."""
    return fma(to_distance(load(work, line), mode), 1 + (6 + np.sqrt(features)) * ROUNDING, load(work, SLACK))
