"""The winner search: a tile of rows lies across the lanes, and four units' sums stay in registers.

It works in float32 on centered, rescaled values and keeps the two least scores. A row whose two scores are closer
than rounding could explain is marked `DOUBTFUL`, and `settle` decides it in float64. So the winners are those of
float64 arithmetic on every processor.
"""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.kernels import nearest
from somscape.kernels.compile import helper, kernel, reordering_kernel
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
NO_VALUES, DOUBTFUL = -1, -2
HAS_GAPS = -1
ROUNDING = 2.0**-24
TINY = 1e-17  # Squares of smaller distances lose digits in float32.
# Lines of the work array, after which the tile's columns follow.
BEST, SECOND, WINNER, RUNNER_UP, SLACK, REACH, COLUMNS = (line * TILE for line in range(7))


class Mode(NamedTuple):
    """Switches that are True or None: the two differ in type, so each mix compiles to a loop of its own."""

    absolute: bool | None  # City block or Chebyshev
    greatest: bool | None  # Chebyshev
    masked: bool | None  # The rows have gaps
    ranked: bool | None  # The runner-up's number is wanted


@reordering_kernel
def find_frame(codebook: Array, factors: Array, frame: Array) -> None:
    """Choose each column's center and scale so that float32 keeps the most of the units' differences."""
    count, features = codebook.shape
    spread = 0.0
    for k in range(features):
        a, b, c = codebook[count // 4, k], codebook[count // 2, k], codebook[3 * count // 4, k]
        frame[0, k] = max(min(a, b), min(max(a, b), c))
    for unit in range(0, count, 1 + count // 32):
        for k in range(features):
            spread += abs(codebook[unit, k] - frame[0, k]) * factors[k]
    scale = 2.0 ** -np.floor(np.log2(spread / 1024)) if 1e-300 < spread < 1e300 else 1.0
    for k in range(features):
        frame[1, k] = factors[k] * scale


@kernel
def to_frame(codebook: Array, order: Array, frame: Array, units: Array) -> None:
    """Write the units named in `order` as float32 in the frame; -1 pads with a unit that never wins."""
    for slot in range(len(order)):
        unit = order[slot]
        for k in range(codebook.shape[1]):
            units[slot, k] = (codebook[unit, k] - frame[0, k]) * frame[1, k] if unit >= 0 else np.inf


@helper
def new_work(features: int) -> Array:
    """An aligned work array for one tile."""
    raw = np.empty(COLUMNS + (features + SINGLES + 1) * TILE + 16, np.float32)
    return raw[-(np.int64(raw.ctypes.data) // 4) % 16 :]


@helper
def _add(score: Lanes, x: Lanes, w: float, mode: Mode) -> Lanes:
    gap = x - w if mode.masked is None else if_present(x, x - w)
    if mode.absolute is None:
        return fma(gap, gap, score)
    return score + absolute(gap) if mode.greatest is None else maximum(score, absolute(gap))


@helper
def to_distance(score: Lanes, mode: Mode) -> Lanes:
    return square_root(score) if mode.absolute is None else score


@helper
def load_tile(
    values: Array, rows: Array, first: int, last: int, frame: Array, work: Array, mode: Mode
) -> bool:
    """Lay ``rows[first:last]`` across the lanes and forget the last search. False if they need the masked mode."""
    features = values.shape[1]
    for k in range(0, features, SINGLES):
        for lane in range(0, TILE, SINGLES):
            corner = COLUMNS + k * TILE + lane
            for i in range(SINGLES):
                start = rows[min(first + lane + i, last - 1)] * features + k
                store(work, corner + i * TILE, load_single_precision(values, start, frame, k, features - k))
            transpose(work, corner, TILE)
    size = check = filled(load(work, 0), 0.0)
    for k in range(features):
        x = load(work, COLUMNS + k * TILE)
        size, check = _add(size, x, np.float32(0), mode), check + absolute(x)
    store(work, BEST, filled(size, np.inf))
    store(work, SECOND, filled(size, np.inf))
    store(work, WINNER, filled(size, 0.0))
    store(work, RUNNER_UP, filled(size, 0.0))
    store(work, SLACK, fma(to_distance(size, mode), 5 * ROUNDING, TINY))
    return mode.masked is not None or not np.isnan(total(check))


@helper
def four_scores(work: Array, units: Array, a: int, b: int, c: int, d: int, mode: Mode) -> tuple[Lanes, ...]:
    """The tile's scores against four units."""
    s0 = s1 = s2 = s3 = filled(load(work, 0), 0.0)
    u0, u1, u2, u3 = np.uintp(a), np.uintp(b), np.uintp(c), np.uintp(d)  # Unsigned indices need no wrapping.
    for k in range(np.uintp(units.shape[1])):
        x = load(work, COLUMNS + np.intp(k) * TILE)
        s0, s1 = _add(s0, x, units[u0, k], mode), _add(s1, x, units[u1, k], mode)
        s2, s3 = _add(s2, x, units[u2, k], mode), _add(s3, x, units[u3, k], mode)
    return s0, s1, s2, s3


@helper
def _rank(score: Lanes, unit: int, top: tuple[Lanes, ...], mode: Mode) -> tuple[Lanes, ...]:
    best, second, winner, runner_up = top
    loser = maximum(best, score)
    if mode.ranked is not None:
        runner_up = where_less(loser, second, where_less(score, best, winner, unit), runner_up)
    return minimum(score, best), minimum(loser, second), where_less(score, best, unit, winner), runner_up


@helper
def search_tile(work: Array, units: Array, start: int, stop: int, mode: Mode) -> None:
    """Go on with the tile's search over ``units[start:stop]``, a multiple of four long."""
    top = load(work, BEST), load(work, SECOND), load(work, WINNER), load(work, RUNNER_UP)
    for j in range(start, stop, 4):
        s0, s1, s2, s3 = four_scores(work, units, j, j + 1, j + 2, j + 3, mode)
        top = _rank(s3, j + 3, _rank(s2, j + 2, _rank(s1, j + 1, _rank(s0, j, top, mode), mode), mode), mode)  # type: ignore[assignment]
    store(work, BEST, top[0])
    store(work, SECOND, top[1])
    store(work, WINNER, top[2])
    store(work, RUNNER_UP, top[3])


@helper
def with_margin(score: Lanes, work: Array, features: int, mode: Mode) -> Lanes:
    """The distance past which a unit is surely farther than one with this score, whatever was rounded."""
    return fma(to_distance(score, mode), 1 + (8 + 3 * np.sqrt(features)) * ROUNDING, load(work, SLACK))


@helper
def report(work: Array, features: int, rows: Array, first: int, last: int, found: Array, mode: Mode) -> int:
    """Write the tile's winners and runners-up into `found`, and count the doubtful rows."""
    sure = with_margin(load(work, BEST), work, features, mode)
    second = minimum(to_distance(load(work, SECOND), mode), 1e19)  # Past this, a square may have overflowed.
    store(work, WINNER, where_less(sure, second, load(work, WINNER), DOUBTFUL))
    doubtful = 0
    for lane in range(last - first):
        row = rows[first + lane]
        found[0, row], found[1, row] = work[WINNER + lane], work[RUNNER_UP + lane]
        doubtful += work[WINNER + lane] < 0
    return doubtful


@kernel
def search_all(values: Array, frame: Array, units: Array, mode: Mode, found: Array) -> int:
    """Search every unit for every row. Returns the number of doubtful rows, or `HAS_GAPS`."""
    count, features = values.shape
    work, rows, doubtful = new_work(features), np.arange(count), 0
    for first in range(0, count, TILE):
        last = min(first + TILE, count)
        if not load_tile(values, rows, first, last, frame, work, mode):
            return HAS_GAPS
        search_tile(work, units, 0, len(units), mode)
        doubtful += report(work, features, rows, first, last, found, mode)
    return doubtful


@kernel
def settle(values: Array, units: Array, count: int, weights: Array, metric: int, found: Array) -> None:
    """Search float64 rows against packed `units`. A row too large to measure stays doubtful."""
    scores = nearest.new_scores(units)
    for i in range(len(values)):
        nearest.score(units, count, values[i], weights, metric, scores)
        found[0, i], found[1, i] = nearest.two_lowest(scores, count)
        if nearest.count_present(values[i]) == 0:
            found[0, i] = NO_VALUES
        elif not scores[found[0, i]] < np.inf:
            found[0, i] = DOUBTFUL


@reordering_kernel
def to_sphere(values: Array, weights: Array, points: Array) -> None:
    """Scale rows to length one, where the Euclidean order is the cosine's. Rows with no direction go to infinity."""
    for i in range(len(values)):
        squares = 0.0
        for k in range(values.shape[1]):
            squares += weights[k] * values[i, k] * values[i, k]
        scale = 1 / np.sqrt(squares)
        for k in range(values.shape[1]):
            points[i, k] = values[i, k] * scale if 0 < squares < np.inf else np.inf
