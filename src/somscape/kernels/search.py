"""The winner search.

Rows are scored in low precision. Rounding moves a row and a unit by a known distance at most, so by the triangle
inequality only the units within a known *reach* of a row can be its winner. Most often that is one unit; otherwise
they are measured in float64. A row that is still `DOUBTFUL` goes on to a higher precision, at last to `settle`.
So the winners are those of float64 arithmetic on every processor.

With components, a row is (p, r) and a unit is (c, s), where r and s are the lengths of what the axes leave out. Their
true squared distance is |p - c|² + (r - s)², plus between 0 and 4rs. Rounding r up changes that by the same amount
for all units, and only widens the range.
"""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.kernels import batches, nearest
from somscape.kernels.batches import (
    CHUNK,
    GROUP,
    NO_SCORE,
    UNUSABLE,
    Batch,
    Panel,
    load_chunk,
    load_columns,
    load_group,
)
from somscape.kernels.compile import bare_kernel, helper, kernel, reordering_kernel
from somscape.kernels.lanes import (
    Lanes,
    as_singles,
    at_most,
    filled,
    fma,
    if_present,
    least,
    lowest_bit,
    store,
    total,
)
from somscape.kernels.terms import Mode, as_score, score_values

NO_VALUES = -1
DOUBTFUL = -2
AXIS_SCALE = 2**15  # A unit vector, as int16
CHUNKS, MEASURED, DOUBTS, INCOMPLETE = range(4)  # What `screen` counts


class Bounds(NamedTuple):
    """What rounding can do, in the frame's own measure."""

    scale: float  # From a true distance to one in the frame
    largest: float  # Value of a usable row
    longest: float  # Squared length of a usable row
    tie: float  # Float64 scores that differ by less than this times (score + `floor`) are left to `settle`.
    floor: float
    slack: float  # A distance is wrong by at most this,
    row_slack: float = 0.0  # and this times the row's length,
    ratio: float = 1.0  # and then by at most this factor.
    halves: float = 0.0  # A score is wrong by at most this, for halves that were rounded.
    axis_slack: float = 0.0  # A row's components are wrong by at most this.
    excess: float = 0.0  # Apart from that, its squared residual is too great by at most this.


class Plan(NamedTuple):
    """A codebook made ready for `screen`."""

    frame: Array  # A center and a scale for each column
    listed: bool  # Rows are mostly zeros in the frame.
    axes: Panel  # If there are any, the units are given by their components and their residual, the length left over.
    units: Panel
    names: Array  # The unit in each slot
    residuals: Array  # By slot
    centers: Panel  # If there are any, a group is searched only if its ball is within reach.
    radii: Array
    bounds: Bounds
    codebook: Array  # In float64, for the units within reach
    weights: Array


class Work(NamedTuple):
    batch: Batch
    first_scores: Array  # Against the axes or the centers
    scores: Array  # Against the units
    queues: Array  # For each row, the groups that its scores belong to
    queued: Array  # (2, rows): how many of them are scored, and how many there are; multiples of four
    lowest: Array  # (rows, CHUNK): the least score in each lane
    reaches: Array  # (2, rows): each row's reach, and room for what it is made from
    picks: Array  # Places in one row's scores
    counts: Array


@bare_kernel
def screen(
    values: Array,
    rows: Array,
    plan: Plan,
    nearby: Array,
    ranked: bool,
    mode: Mode,
    work: Work,
    found: Array,
    reaches: Array,
) -> None:
    """Write the winners of ``values[rows]`` into `found`, and if `ranked` the runners-up.

    `reaches` receives at least each winner's distance over the present columns. If `nearby` has a line for each
    row of `values`, only the groups in it are searched.
    """
    size = len(work.scores)
    for first in range(0, len(rows), size):
        part = rows[first : first + size]
        for i in range(len(part)):
            _load(values, part[i], plan, work, i, mode)
        if len(nearby) == 0:
            _score_panels(plan, work, len(part), mode)
        some = len(nearby) > 0 or plan.centers.size > 0
        for step in range(2 if plan.centers.size else 1):  # Each in a loop of its own, so that rows overlap.
            for i in range(len(part) if some else 0):
                _queue(plan, work, i, nearby, part[i], step, mode)
            for i in range(len(part) if some else 0):
                _score_queue(plan.units, work, i, mode)
            for i in range(len(part)):
                _find_best(plan, work, i, ranked, mode)
            for i in range(len(part)):
                work.reaches[0, i] = _reach(plan, work, i, mode)
        for i in range(len(part)):
            row = np.uintp(part[i])
            found[0, row], found[1, row] = _decide(values, part[i], plan, work, i, ranked, mode)
            work.counts[DOUBTS] += found[0, row] < 0
            reaches[row] = work.reaches[0, i] * (1 / plan.bounds.scale) if found[0, row] >= 0 else np.inf


@helper
def _load(values: Array, row: int, plan: Plan, work: Work, i: int, mode: Mode) -> None:
    """Put a row in the batch, list the lines that it needs, and say whether the bounds hold for it."""
    batch = work.batch
    features = values.shape[1]
    width = plan.axes.width if plan.axes.size else plan.units.width
    complete = batches.load_row(batch, i, values, row, plan.frame, plan.bounds.largest, mode)
    usable = batch.squares[i] <= plan.bounds.longest
    batch.lengths[i] = width
    if plan.listed:
        batches.list_cells(batch, i, width)
    if not complete:
        corrected = plan.units.lines.shape[1] > plan.units.width
        length = np.uintp(batch.lengths[i])
        missing = 0
        for k in range(np.uintp(features)):
            value = values[np.uintp(row), k]
            usable &= not abs((value - plan.frame[0, k]) * plan.frame[1, k]) > plan.bounds.largest
            missing += value != value
            batch.lists[i, length] = plan.units.lines.shape[1] - features + np.intp(k)
            length += np.uintp(corrected & (value != value))
        batch.lengths[i] = length
        usable &= (missing < features) & (corrected | (mode.short is None))
        work.counts[INCOMPLETE] += missing > 0
    if not usable:
        batch.squares[i] = UNUSABLE


@helper
def _score_panels(plan: Plan, work: Work, rows: int, mode: Mode) -> None:
    """Project the batch, if there are axes. Then score it against the centers or, with none, all units."""
    batch = work.batch
    listed = plan.listed
    for step in range(0 if plan.axes.size else 1, 2):
        panel = plan.axes if step == 0 else plan.centers if plan.centers.size else plan.units
        scores = work.first_scores if step == 0 or plan.centers.size else work.scores
        if not listed:
            batches.score_tiles(batch, rows, panel, mode, scores)
        if listed or panel.lines.shape[1] > panel.width:
            batches.score_lists(batch, rows, panel, 0 if listed else panel.width, mode, scores)
        for i in range(rows if step == 0 else 0):
            _project(plan, work, i, mode)
        listed = False


@helper
def _project(plan: Plan, work: Work, i: int, mode: Mode) -> None:
    """Replace a row by its components, of which there is an odd number, and its residual, rounded up."""
    batch = work.batch
    count = plan.axes.size
    squares = filled(load_group(plan.radii, 0), 0.0)
    for k in range(0, count, GROUP):
        x = as_singles(load_group(work.first_scores, i * work.first_scores.shape[1] + k)) * (1 / AXIS_SCALE)
        x = batches.put_columns(batch, i, k, x, mode)
        squares = fma(x, x, squares)
    kept = np.float64(total(squares))
    shortest = max(np.sqrt(kept) - plan.bounds.axis_slack, 0.0)
    residual = np.int32(np.sqrt(max(batch.squares[i] - shortest * shortest, 0.0))) + 1
    batch.cells[i, count // 2] |= residual << 16
    if batch.squares[i] != UNUSABLE:
        batch.squares[i] = (kept + residual * residual) * (1 + 2.0**-19)
    batch.lengths[i] = plan.units.width
    for line in range(plan.units.width if plan.listed else 0):
        batch.lists[i, line] = line


@helper
def _queue(plan: Plan, work: Work, i: int, nearby: Array, row: int, step: int, mode: Mode) -> None:
    """Queue the groups `nearby`. Or first the chunk of the nearest center, and then all groups within reach."""
    queue = work.queues[i]
    at = i * work.first_scores.shape[1]
    length = work.queued[0, i] = work.queued[1, i] if step else 0
    if work.batch.squares[i] == UNUSABLE:
        pass
    elif len(nearby):
        length = nearby.shape[1]
        for j in range(length):
            queue[j] = nearby[row, j]
    elif step == 0:
        lowest = batches.least_by_lane(work.first_scores, at, plan.centers.size)
        batches.pick(work.first_scores, at, plan.centers.size, lowest, least(lowest), work.picks)
        length = 4
        for j in range(length):
            queue[j] = (work.picks[0] & ~3) + j
    else:
        reach = work.reaches[0, i]
        for first in range(0, plan.centers.size, CHUNK):
            scores = score_values(load_chunk(work.first_scores, at + first), mode)
            within = at_most(
                scores, _as_value(load_chunk(plan.radii, first) + reach, work.batch.squares[i], mode)
            )
            within &= ~(np.uint64(15 * (first == queue[0] & -CHUNK)) << np.uint64(queue[0] & (CHUNK - 1)))
            while within:
                queue[np.uintp(length)] = first + lowest_bit(within)
                length += 1
                within &= within - np.uint64(1)
        for j in range(3):
            queue[np.uintp(length + j)] = len(plan.units.lines) - 1  # The last group only pads.
    work.queued[1, i] = (length + 3) & ~3


@helper
def _score_queue(units: Panel, work: Work, i: int, mode: Mode) -> None:
    queue = work.queues[i]
    j = work.queued[0, i]
    while j < work.queued[1, i]:
        a, b, c, d = (
            queue[np.uintp(j)],
            queue[np.uintp(j + 1)],
            queue[np.uintp(j + 2)],
            queue[np.uintp(j + 3)],
        )
        sums = load_group(units.bias, (a * GROUP, b * GROUP, c * GROUP, d * GROUP))
        sums = batches.add_listed(sums, work.batch, i, 0, work.batch.lengths[i], units, (a, b, c, d), mode)
        store(work.scores, i * work.scores.shape[1] + j * GROUP, sums)
        j += 4
    work.counts[CHUNKS] += (j - work.queued[0, i]) >> 2


@helper
def _slot(work: Work, i: int, pick: int) -> int:
    place = work.picks[np.uintp(pick)]
    return np.uintp(work.queues[np.uintp(i), np.uintp(place >> 4)] * GROUP + (place & (GROUP - 1)))  # type: ignore[return-value]


@helper
def _as_distance(value: float, squares: float, mode: Mode) -> float:
    """A short Euclidean score is half the squared distance, less half the row's squared length."""
    if mode.absolute is not None:
        return value
    return float(np.sqrt(value if mode.short is None else max(2 * value + squares, 0.0)))


@helper
def _as_value(distance: Lanes, squares: float, mode: Mode) -> Lanes:
    """Undo `_as_distance`, for a number or a vector."""
    if mode.absolute is not None:
        return distance
    return distance * distance if mode.short is None else (distance * distance - squares) * 0.5


@helper
def _find_best(plan: Plan, work: Work, i: int, ranked: bool, mode: Mode) -> None:
    """Note a score that the best unit has or, if `ranked`, that two units reach; and their greatest residual."""
    at = i * work.scores.shape[1]
    count = work.queued[1, i] * GROUP
    lowest = batches.least_by_lane(work.scores, at, count)
    store(work.lowest, i * CHUNK, lowest)
    score = least(lowest)
    if ranked:
        score = batches.next_least(lowest, score)
    residual = 0.0
    if plan.axes.size and count:
        for pick in range(batches.pick(work.scores, at, count, lowest, score, work.picks)):
            residual = max(residual, plan.residuals[_slot(work, i, pick)])
        residual *= work.batch.cells[i, plan.axes.size // 2] >> 16
    work.reaches[0, i] = score_values(score, mode)
    work.reaches[1, i] = residual


@helper
def _reach(plan: Plan, work: Work, i: int, mode: Mode) -> float:
    """The distance, as scores give it, past which a unit is surely farther than those of `_find_best`."""
    bounds = plan.bounds
    squares = work.batch.squares[i]
    slack = bounds.slack if mode.short is not None else bounds.slack + bounds.row_slack * np.sqrt(squares)
    distance = _as_distance(work.reaches[0, i] + bounds.halves, squares, mode) + slack
    if plan.axes.size:  # The row's residual and the unit's may point away from each other.
        distance = np.sqrt(distance * distance + 4 * work.reaches[1, i])
    return float((distance + slack) * bounds.ratio)


@helper
def _decide(
    values: Array, row: int, plan: Plan, work: Work, i: int, ranked: bool, mode: Mode
) -> tuple[int, int]:
    """The winner among the units that were scored, and the runner-up."""
    squares = work.batch.squares[i]
    if squares == UNUSABLE:
        return DOUBTFUL, DOUBTFUL
    at = i * work.scores.shape[1]
    count = work.queued[1, i] * GROUP
    lowest = load_chunk(work.lowest, i * CHUNK)
    limit = _as_value(work.reaches[0, i], squares, mode) + plan.bounds.halves
    if not limit < (1e38 if mode.short is None else NO_SCORE):
        return DOUBTFUL, DOUBTFUL
    picked = batches.pick(work.scores, at, count, lowest, as_score(limit, mode), work.picks)
    if picked > 1:
        return _measure_picks(values, row, plan, work, i, picked, ranked, mode)
    winner = plan.names[_slot(work, i, 0)]
    return winner, winner


@helper
def _measure_picks(
    values: Array, row: int, plan: Plan, work: Work, i: int, picked: int, ranked: bool, mode: Mode
) -> tuple[int, int]:
    """Measure in float64, the best score first: with components, each true distance may rule out more."""
    picks = work.picks
    scores = work.scores[i]
    first = 0
    for pick in range(picked):
        first = pick if scores[picks[pick]] < scores[picks[first]] else first
    picks[0], picks[first] = picks[first], picks[0]
    winner = runner_up = DOUBTFUL
    best = second = limit = np.inf
    measured = 0
    for pick in range(picked):
        unit = plan.names[_slot(work, i, pick)]
        if unit < 0 or scores[picks[pick]] > limit:
            continue
        measured += 1
        if measured > 16 + plan.units.size // 8:
            return DOUBTFUL, DOUBTFUL
        score = _measure(values, row, plan.codebook, unit, plan.weights, mode)
        if score < best:
            runner_up, second = winner, best
            winner, best = unit, score
        elif score < second or (score == second and unit < runner_up):
            runner_up, second = unit, score
        if plan.axes.size:
            limit = _limit_for(second if ranked else best, work.batch.squares[i], plan.bounds)
    work.counts[MEASURED] += measured
    return (winner if second - best > plan.bounds.tie * (best + plan.bounds.floor) else DOUBTFUL), runner_up


@helper
def _limit_for(true_score: float, squares: float, bounds: Bounds) -> float:
    """The score, in components, past which a unit is surely farther than one with this float64 score."""
    excess = bounds.excess + 4 * bounds.axis_slack * np.sqrt(squares)  # Of the row's squared residual
    reach = np.sqrt((np.sqrt(true_score) * bounds.scale + bounds.slack) ** 2 + excess) + bounds.slack
    return float((reach * reach - squares) / 2 + bounds.halves)


@helper
def _measure(values: Array, row: int, codebook: Array, unit: int, weights: Array, mode: Mode) -> float:
    """The float64 score of one row against one unit."""
    features = values.shape[1]
    metric = nearest.EUCLIDEAN if mode.absolute is None else nearest.CITYBLOCK
    metric = metric if mode.greatest is None else nearest.CHEBYSHEV
    score = filled(load_group(weights, 0), 0.0)
    for k in range(0, features, GROUP):
        if k + GROUP <= features:
            x = load_columns(values, row * features + k, GROUP)
            step = x - load_columns(codebook, unit * features + k, GROUP)
        else:
            x = load_columns(values, row * features + k, features - k)
            step = x - load_columns(codebook, unit * features + k, features - k)
        score = nearest.add_term(score, if_present(x, step), load_group(weights, k), metric)
    return float(total(score) if mode.greatest is None else -least(score * -1.0))


@kernel
def settle(values: Array, units: Array, count: int, weights: Array, metric: int | None, found: Array) -> None:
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
def to_sphere(values: Array, weights: Array, metric: int, points: Array) -> None:
    """Scale rows to length one, where the Euclidean order is the cosine's. Rows with no direction go to infinity."""
    for i in range(len(values)):
        row = values[i]
        center = nearest.mean_of_present(row, row, weights)[0] if metric == nearest.CORRELATION else 0.0
        squares = 0.0
        for k in range(values.shape[1]):
            squares += weights[k] * (row[k] - center) ** 2
        scale = 1 / np.sqrt(squares)
        for k in range(values.shape[1]):
            points[i, k] = (row[k] - center) * scale if 0 < squares < np.inf else np.inf
