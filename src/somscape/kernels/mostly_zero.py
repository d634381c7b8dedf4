"""A quicker search of a growing graph for rows that are mostly zeros, as coded categories are.

For such a row ``|w|² - 2 x·w + |x|²`` needs only the columns that are not zero. That form can cancel, so where
it leaves the order in doubt the plain search decides. The winners are therefore always the plain search's.
"""

from typing import NamedTuple

import numpy as np

from somscape.arrays import Array
from somscape.kernels import nearest
from somscape.kernels.compile import helper
from somscape.kernels.graph import DEGREE, NEIGHBOR, Graph, Rule
from somscape.kernels.lanes import fma, load, store
from somscape.kernels.nearest import WIDTH

LEAST_ZEROS = 24
DOUBT = 1e-9  # Of the squares in the sum; far more than rounding makes of them


class Work(NamedTuple):
    scores: Array
    norms: Array  # Each unit's |w|²; NaN in the first cell marks all as out of date.
    square: Array  # The last row's |x|²
    columns: Array
    origin: Array


@helper
def new_work(units: Array) -> Work:
    scores = nearest.new_scores(units)
    norms = nearest.new_scores(units)
    features = units.shape[1]
    norms[0] = np.nan
    return Work(scores, norms, np.zeros(1), np.empty(features, np.int64), np.zeros(features))


@helper
def forget(work: Work) -> None:
    """Call this when units may have come or gone."""
    work.norms[0] = np.nan


@helper
def suits(row: Array, work: Work) -> bool:
    """Whether the row is complete and mostly zeros. Any other row puts the norms out of date."""
    zeros = 0
    for k in range(len(row)):
        zeros += row[k] == 0
    suited = zeros >= max(LEAST_ZEROS, len(row) // 2) and nearest.count_present(row) == len(row)
    work.norms[0] = work.norms[0] if suited else np.nan
    return suited


@helper
def follow(graph: Graph, winner: int, rule: Rule, work: Work) -> None:
    """Bring the norms up to date after a search and `adapt`, from the scores alone."""
    degree = graph.facts[winner, DEGREE]
    for slot in range(0 if np.isnan(work.norms[0]) else degree + 1):
        unit = graph.links[winner, slot, NEIGHBOR] if slot < degree else winner
        rate = rule.neighbor_rate if slot < degree else rule.winner_rate
        work.norms[unit] = (1 - rate) * (work.norms[unit] - rate * work.scores[unit]) + rate * work.square[0]


@helper
def two_nearest(units: Array, count: int, row: Array, work: Work) -> tuple[int, int]:
    """The winner, or -1 if the order is in doubt, and the runner-up. The winner's score is exact."""
    _score_by_products(units, count, row, work)
    scores = work.scores
    close = 0
    exact = 0.0
    winner, runner_up = nearest.two_lowest(scores, count)
    margin = DOUBT * (work.square[0] + abs(scores[runner_up]))
    bound = scores[runner_up] + margin
    for unit in range(count):
        close += scores[unit] <= bound
    sure = (close == 2) & (scores[runner_up] - scores[winner] > margin)
    for k in range(len(row)):
        exact += (row[k] - units[winner // WIDTH, k, winner % WIDTH]) ** 2
    scores[winner] = exact
    return (winner if sure else -1), runner_up


@helper
def _score_by_products(units: Array, count: int, row: Array, work: Work) -> None:
    if np.isnan(work.norms[0]):
        nearest.score_euclidean(units, count, work.origin, work.norms)
    columns = work.columns
    used = 0
    square = 0.0
    for k in range(len(row)):
        columns[used] = k
        used += row[k] != 0
    for i in range(used):
        square += row[columns[i]] ** 2
    for start in range(0, count, WIDTH):
        score = load(work.norms, start) + square
        for i in range(used):
            score = fma(load(units, start * len(row) + columns[i] * WIDTH), -2 * row[columns[i]], score)
        store(work.scores, start, score)
    work.square[0] = square
