"""Learning vector quantization, one row at a time, on prototypes packed as in `nearest`."""

import numpy as np

from somscape.arrays import Array
from somscape.kernels import nearest
from somscape.kernels.compile import helper, kernel
from somscape.kernels.lanes import absolute, filled, load, store, where_less
from somscape.kernels.nearest import WIDTH


@kernel
def squared_distances(units: Array, rows: Array, out: Array) -> None:
    """Fill `out`, of shape (rows, packed units). Sums over some of the columns are scaled up to all."""
    for i in range(len(rows)):
        scores = out[i]
        nearest.score_euclidean(units, len(scores), rows[i], scores)
        present = nearest.count_present(rows[i])
        for j in range(len(scores) if 0 < present < rows.shape[1] else 0):
            scores[j] *= rows.shape[1] / present


@kernel
def learn_winner(units: Array, labels: Array, rows: Array, y: Array, rates: Array, own_rates: Array) -> None:
    """LVQ1; or OLVQ1 if there are `own_rates`, one for each prototype, which `rates` then only bounds."""
    scores = nearest.new_scores(units)
    for i in range(len(rows)):
        nearest.score_euclidean(units, len(labels), rows[i], scores)
        winner = nearest.lowest(scores, len(labels))
        sign = 1.0 if labels[winner] == y[i] else -1.0
        rate = rates[i]
        if len(own_rates):
            rate = own_rates[winner]
            own_rates[winner] = min(rate / (1 + sign * rate), rates[i])
        nearest.move(units, winner, rows[i], sign * rate)


@kernel
def learn_border(
    units: Array, labels: Array, rows: Array, y: Array, rates: Array, window: float, epsilon: float
) -> None:
    """LVQ3, which is LVQ2.1 when `epsilon` is 0."""
    scores = nearest.new_scores(units)
    least_ratio = ((1 - window) / (1 + window)) ** 2
    for i in range(len(rows)):
        nearest.score_euclidean(units, len(labels), rows[i], scores)
        first, second = nearest.two_lowest(scores, len(labels))
        first_right = labels[first] == y[i]
        second_right = labels[second] == y[i]
        if first_right != second_right and scores[first] > least_ratio * scores[second]:
            rate = rates[i] if first_right else -rates[i]
            nearest.move(units, first, rows[i], rate)
            nearest.move(units, second, rows[i], -rate)
        elif first_right and second_right and epsilon > 0:
            nearest.move(units, first, rows[i], epsilon * rates[i])
            nearest.move(units, second, rows[i], epsilon * rates[i])


@helper
def _split_by_class(scores: Array, labels: Array, label: int, others: Array) -> None:
    """Leave the scores of one class in `scores` and put the rest in `others`; the holes are infinite."""
    for start in range(0, len(scores), WIDTH):
        score = load(scores, start)
        off = absolute(load(labels, start) - label)
        store(scores, start, where_less(off, 0.5, score, np.inf))
        store(others, start, where_less(off, 0.5, filled(score, np.inf), score))


@kernel
def learn_margin(
    units: Array,
    labels: Array,
    rows: Array,
    y: Array,
    rates: Array,
    steepness: float,
    projected: int,
    pulls: Array,
) -> None:
    """GLVQ: descend a sigmoid of ``(right - wrong) / (right + wrong)``, the two nearest squared distances.

    For GMLVQ the vectors are ``[projection, original]``, of which the first `projected` components are
    measured, and `pulls`, of shape (2, rows, features), gets the right and the wrong prototype's differences,
    scaled so that the difference of their outer products is the gradient by the metric.
    """
    count = len(labels)
    scores = nearest.new_scores(units)
    others = nearest.new_scores(units)
    classes = nearest.new_scores(units)
    for j in range(count):
        classes[j] = labels[j]
    for i in range(len(rows)):
        row = rows[i]
        for block in range(len(units)):
            nearest.score_euclidean(units[block : block + 1], 1, row[:projected], scores[block * WIDTH :])
        _split_by_class(scores, classes, y[i], others)
        right = nearest.lowest(scores, count)
        wrong = nearest.lowest(others, count)
        both = scores[right] + others[wrong]
        if not 0 < both < np.inf:
            continue
        odds = np.exp(2 * steepness * (scores[right] - others[wrong]) / both)
        slope = 4 * odds / (1 + odds) ** 2  # Of the sigmoid; 1 on the border
        for side, unit, pull in ((0, right, others[wrong]), (1, wrong, scores[right])):
            pull *= 2 * slope / both
            scale = np.sqrt(pull / both)
            for k in range(projected, len(row)):
                pulls[side, i, k - projected] = scale * (row[k] - units[unit // WIDTH, k, unit % WIDTH])
            nearest.move(units, unit, row, (1 - 2 * side) * pull * rates[i])
