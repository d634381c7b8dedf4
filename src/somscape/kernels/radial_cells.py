"""The supervised form of growing cell structures: each unit is a Gaussian that feeds linear outputs."""

import numpy as np

from somscape.arrays import Array
from somscape.kernels import nearest
from somscape.kernels.compile import helper, kernel
from somscape.kernels.graph import (
    DEGREE,
    NEIGHBOR,
    UNITS,
    Graph,
    Rule,
    adapt,
    count_step,
    credit,
    is_crowded,
    should_grow,
    slot_of,
)
from somscape.kernels.growing_cells import edge_length, insert

FARTHEST = 36.0  # Past this d²/s² a Gaussian is lost in rounding.


@kernel
def learn(graph: Graph, rows: Array, targets: Array, rule: Rule, weights: Array, rate: float) -> int:
    """Take a step for each row, until the graph is crowded. Returns the number of rows used.

    `weights` has shape (capacity, outputs). One column of `targets` is a value, and several are classes.
    """
    scores = nearest.new_scores(graph.units)
    lengths = np.zeros(graph.links.shape[:2])
    shares = np.zeros(len(graph.counters))
    misses = np.zeros(targets.shape[1])
    for unit in range(graph.counts[UNITS]):
        _measure_edges(graph, unit, lengths)
    for i in range(len(rows)):
        if is_crowded(graph):
            return i
        nearest.score_euclidean(graph.units, graph.counts[UNITS], rows[i], scores)
        winner = nearest.lowest(scores, graph.counts[UNITS])
        distance = np.sqrt(scores[winner])
        _activate(graph, lengths, scores)
        error = _train_outputs(scores[: graph.counts[UNITS]], targets[i], weights, rate, misses)
        adapt(graph, winner, rows[i], rule.winner_rate, rule.neighbor_rate)
        _measure_around(graph, winner, lengths)
        credit(graph, winner, error, rule.decay)
        if count_step(graph, distance, rule.interval) and should_grow(graph, rule):
            new = insert(graph, shares)
            _hand_over(graph, new, shares, weights)
            _measure_around(graph, new, lengths)
    return len(rows)


@kernel
def _measure_edges(graph: Graph, unit: int, lengths: Array) -> None:
    """Note the length of each of a unit's edges in the slots of both its ends."""
    for slot in range(graph.facts[unit, DEGREE]):
        other = graph.links[unit, slot, NEIGHBOR]
        lengths[unit, slot] = lengths[other, slot_of(graph, other, unit)] = edge_length(graph, unit, other)


@helper
def _measure_around(graph: Graph, unit: int, lengths: Array) -> None:
    for slot in range(graph.facts[unit, DEGREE]):
        _measure_edges(graph, graph.links[unit, slot, NEIGHBOR], lengths)


@helper
def _activate(graph: Graph, lengths: Array, scores: Array) -> None:
    """Turn squared distances into the Gaussians' responses."""
    for unit in range(graph.counts[UNITS]):
        total = 0.0
        for slot in range(graph.facts[unit, DEGREE]):
            total += lengths[unit, slot]
        ratio = scores[unit] * (graph.facts[unit, DEGREE] / total) ** 2
        scores[unit] = np.exp(-ratio) if ratio < FARTHEST else 0.0


@helper
def _train_outputs(responses: Array, target: Array, weights: Array, rate: float, misses: Array) -> float:
    """Apply the delta rule. Return the squared error of a value, or 1 for a wrong class."""
    for k in range(len(target)):
        misses[k] = target[k]
    overlap = 0.0
    for unit in range(len(responses)):
        overlap += responses[unit] ** 2
        for k in range(len(target) if responses[unit] else 0):
            misses[k] -= weights[unit, k] * responses[unit]
    rate = min(rate, 1 / overlap)  # A longer step would overshoot, and twice as long would diverge.
    for unit in range(len(responses)):
        for k in range(len(target) if responses[unit] else 0):
            weights[unit, k] += rate * misses[k] * responses[unit]
    answer = 0
    for k in range(len(target)):
        answer = k if target[k] - misses[k] > target[answer] - misses[answer] else answer
    return float(misses[0] ** 2 if len(target) == 1 else 1 - target[answer])


@helper
def _hand_over(graph: Graph, new: int, shares: Array, weights: Array) -> None:
    for slot in range(graph.facts[new, DEGREE]):
        unit = graph.links[new, slot, NEIGHBOR]
        for k in range(weights.shape[1]):
            weights[new, k] += shares[unit] * weights[unit, k]
            weights[unit, k] *= 1 - shares[unit]
