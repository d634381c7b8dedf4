"""The winner search.

Rows are screened in low precision, keeping the two least scores. A row whose two scores are closer than rounding
could explain is marked `DOUBTFUL` and goes on to a higher precision, at last to `settle` in float64. So the
winners are those of float64 arithmetic on every processor.
"""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.kernels import nearest, tile
from somscape.kernels.compile import helper, kernel, reordering_kernel
from somscape.kernels.lanes import Lanes, least, load, minimum, store, where_less
from somscape.kernels.tile import BEST, RUNNER_UP, SECOND, TILE, WINNER, Mode

NO_VALUES = -1
DOUBTFUL = -2
HAS_GAPS = -1


class Route(NamedTuple):
    """Which groups of units are searched for a row."""

    homes: Array  # For each row of the block, a line of `firsts`; empty, if all take the first line
    firsts: Array  # (homes, any): groups to search in any case
    centers: Array  # Any other group is searched if the ball round its center could hold a nearer unit.
    radii: Array  # Empty, if no other group is to be searched


@kernel
def screen(
    values: Array,
    rows: Array,
    frame: Array,
    units: Array,
    names: Array,
    route: Route,
    mode: Mode,
    found: Array,
) -> int:
    """Write the winners and runners-up of ``values[rows]`` into `found`, as the `names` of their slots.

    Unless `ranked`, the second line takes the best guess at the winner, even in doubt. Returns the number of
    doubtful rows, or `HAS_GAPS`. Rows with the same home should come together.
    """
    features = values.shape[1]
    groups = len(units) // tile.GROUP
    work = tile.new_work(features)
    queue = np.empty(groups + 4, np.int32)
    seen = np.empty(groups + 4, np.bool_)
    doubtful = 0
    for first in range(0, len(rows), TILE):
        part = rows[first : first + TILE]
        if not tile.load_rows(work, values, part, frame, mode):
            return HAS_GAPS
        waiting = _queue_firsts(part, route, queue, seen)
        tested = 0
        while waiting:
            for i in range(waiting):
                tile.search_group(work, units, queue[i], mode)
            waiting, tested = _queue_within_reach(work, features, route, tested, mode, queue, seen)
        doubtful += _report(work, features, part, names, mode, found)
    return doubtful


@helper
def _queue_firsts(rows: Array, route: Route, queue: Array, seen: Array) -> int:
    homes = route.homes
    firsts = route.firsts
    waiting = 0
    last = -1
    for group in range(len(seen)):
        seen[group] = False
    for i in range(len(rows) if len(homes) else 1):
        home = homes[rows[i]] if len(homes) else 0
        for j in range(firsts.shape[1] if home != last else 0):
            queue[waiting] = group = firsts[home, j]
            waiting = waiting + (not seen[group])
            seen[group] = True
        last = home
    return waiting


@helper
def _queue_within_reach(
    work: Array, features: int, route: Route, group: int, mode: Mode, queue: Array, seen: Array
) -> tuple[int, int]:
    """Test the groups from `group` on until some must be searched. Returns their number, and where to go on."""
    reach = tile.with_margin(work, BEST if mode.ranked is None else SECOND, features, mode)
    reach = where_less(load(work, tile.SLACK), np.inf, reach, 0.0)  # Such a row is doubtful in any case.
    centers = route.centers
    radii = route.radii
    waiting = 0
    while group < len(radii) and not waiting:
        for score in tile.four_scores(work, centers, group, mode):
            queue[waiting] = group
            waiting += (
                group < len(radii) and not seen[group] and _any_within(score, reach + radii[group], mode)
            )
            group += 1
    return waiting, group


@helper
def _any_within(score: Lanes, distance: Lanes, mode: Mode) -> bool:
    limit = distance * distance if mode.absolute is None else distance
    return bool(least(where_less(limit, score, 1.0, 0.0)) == 0)


@helper
def _report(work: Array, features: int, rows: Array, names: Array, mode: Mode, found: Array) -> int:
    if mode.ranked is None:
        tile.find_seats(work, mode)
    largest = 1e38 if mode.short is None else 2e9  # A greater score may have overflowed.
    second = tile.to_distance(minimum(load(work, SECOND), largest), mode)
    store(work, BEST, where_less(tile.with_margin(work, BEST, features, mode), second, 1.0, 0.0))
    doubtful = 0
    for lane in range(len(rows)):
        row = np.uintp(rows[lane])
        guess = names[np.uint32(work[WINNER + lane])]
        found[0, row] = winner = guess if work[BEST + lane] else DOUBTFUL
        found[1, row] = max(guess, 0) if mode.ranked is None else names[np.uint32(work[RUNNER_UP + lane])]
        doubtful += winner < 0
    return doubtful


@kernel
def sort_by_home(rows: Array, homes: Array, count: int) -> Array:
    """The rows in the order of their homes, of which there are `count`."""
    starts = np.zeros(count + 1, np.intp)
    result = np.empty(len(rows), np.intp)
    for row in rows:
        starts[homes[row] + 1] += 1
    for home in range(count):
        starts[home + 1] += starts[home]
    for row in rows:
        result[starts[homes[row]]] = row
        starts[homes[row]] += 1
    return result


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
