"""Weighted k-means on a Gram matrix, whose cost does not depend on the number of columns."""

import numpy as np

from somscape.arrays import Array
from somscape.kernels.compile import reordering_kernel

MAX_SWEEPS = 100


@reordering_kernel
def spread_seeds(squared: Array, weights: Array, draws: Array, nearest: Array, labels: Array) -> None:
    """Greedy k-means++: for each row of uniform `draws`, add the best of that many candidate seeds.

    `squared` holds squared distances. `nearest` comes in as large equal numbers. `labels` is written.
    """
    n = len(weights)
    for group in range(draws.shape[0]):
        total = 0.0
        for i in range(n):
            total += weights[i] * nearest[i]
        seed = 0
        least = np.inf
        for trial in range(draws.shape[1] if group else 1):
            candidate = -1
            rest = draws[group, trial] * total
            while rest >= 0 and candidate < n - 1:
                candidate += 1
                rest -= weights[candidate] * nearest[candidate]
            cost = 0.0
            for i in range(n):
                distance = squared[candidate, i]
                cost += weights[i] * (distance if distance < nearest[i] else nearest[i])
            if cost < least:
                seed = candidate
                least = cost
        for i in range(n):
            if group == 0 or squared[seed, i] < nearest[i]:
                nearest[i] = squared[seed, i]
                labels[i] = group


@reordering_kernel
def move_points(gram: Array, weights: Array, labels: Array, dots: Array, mass: Array, norms: Array) -> float:
    """Hartigan's method: move single points while that lowers the error. Return the variance between groups.

    `dots` (groups x points), `mass` and `norms` come in as zeros. They hold, for the weighted sum of each
    group, its product with each point, its weight and its squared length.
    """
    n = len(weights)
    groups = len(mass)
    for i in range(n):
        group = labels[i]
        weight = weights[i]
        mass[group] += weight
        for j in range(n):
            dots[group, j] += weight * gram[i, j]
    for i in range(n):
        norms[labels[i]] += weights[i] * dots[labels[i], i]
    for _ in range(MAX_SWEEPS):
        moved = False
        for i in range(n):
            old = labels[i]
            weight = weights[i]
            own = gram[i, i]
            if mass[old] <= weight * (1 + 1e-9):
                continue
            leaving = (own * mass[old] - 2 * dots[old, i] + norms[old] / mass[old]) / (mass[old] - weight)
            new = old
            least = leaving - 1e-12
            for group in range(groups):
                size = mass[group]
                joining = (own * size - 2 * dots[group, i] + norms[group] / (size + 1e-300)) / (size + weight)
                if group != old and joining < least:
                    new = group
                    least = joining
            if new != old:
                norms[old] += weight * (weight * own - 2 * dots[old, i])
                norms[new] += weight * (weight * own + 2 * dots[new, i])
                mass[old] -= weight
                mass[new] += weight
                for j in range(n):
                    dots[old, j] -= weight * gram[i, j]
                for j in range(n):
                    dots[new, j] += weight * gram[i, j]
                labels[i] = new
                moved = True
        if not moved:
            break
    between = 0.0
    for group in range(groups):
        between += norms[group] / (mass[group] + 1e-300)
    return between
