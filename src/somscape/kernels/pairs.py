"""GMDH's inner loop: fit and judge a quadratic of every pair of signals from sums of powers alone."""

import numpy as np

from somscape.arrays import Array
from somscape.kernels.compile import helper, kernel, reordering_kernel
from somscape.kernels.neurons import solve

# The powers of `a` and of `b` in each term, in the order of a polynomial neuron's weights.
_A = (0, 1, 0, 2, 1, 0)
_B = (0, 0, 1, 0, 1, 2)
_Y = 5  # Moments with the target stand in rows 5 to 7 of a table, under those of the signals alone.


@reordering_kernel
def _own_moments(a: Array, y: Array, out: Array) -> None:
    """Sums of ``a ** i`` for i = 0 to 4, then of ``y * a ** i`` for i = 0 to 2."""
    a1 = a2 = a3 = a4 = y0 = y1 = y2 = 0.0
    for r in range(len(y)):
        square = a[r] * a[r]
        a1, a2, a3, a4 = a1 + a[r], a2 + square, a3 + square * a[r], a4 + square * square
        y0, y1, y2 = y0 + y[r], y1 + y[r] * a[r], y2 + y[r] * square
    out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = len(y), a1, a2, a3, a4, y0, y1, y2


@reordering_kernel
def _cross_moments(a: Array, b: Array, y: Array, table: Array) -> None:
    """Add the sums of ``a ** i * b ** j`` that involve both signals."""
    m11 = m12 = m13 = m21 = m22 = m31 = y11 = 0.0
    for r in range(len(y)):
        ab = a[r] * b[r]
        aab, abb = ab * a[r], ab * b[r]
        m11, m12, m21, y11 = m11 + ab, m12 + abb, m21 + aab, y11 + ab * y[r]
        m13, m22, m31 = m13 + abb * b[r], m22 + ab * ab, m31 + aab * a[r]
    table[1, 1], table[1, 2], table[1, 3], table[_Y + 1, 1] = m11, m12, m13, y11
    table[2, 1], table[2, 2], table[3, 1] = m21, m22, m31


@helper
def _equations(a: Array, b: Array, y: Array, own_a: Array, own_b: Array, table: Array, sums: Array) -> None:
    """The pair's normal equations, laid out for `solve`."""
    _cross_moments(a, b, y, table)
    for i in range(8):
        table[i, 0] = own_a[i]
    for j in range(1, 5):
        table[0, j] = own_b[j]
    table[_Y, 1], table[_Y, 2] = own_b[_Y + 1], own_b[_Y + 2]
    for i in range(6):
        sums[6, i] = table[_Y + _A[i], _B[i]]
        for j in range(6):
            sums[i, j] = table[_A[i] + _A[j], _B[i] + _B[j]]


@kernel
def judge_pairs(signals: Array, y: Array, split: int, pairs: Array, ridge: float, weights: Array) -> Array:
    """Fit each pair's `weights` on the samples before `split`. Return its squared error on the others."""
    own = np.zeros((len(signals), 2, 8))
    for s in range(len(signals)):
        _own_moments(signals[s, :split], y[:split], own[s, 0])
        _own_moments(signals[s, split:], y[split:], own[s, 1])
    table, sums, errors = np.zeros((8, 5)), np.zeros((7, 6)), np.zeros(len(pairs))
    total = 0.0
    for r in range(split, len(y)):
        total += y[r] ** 2
    for p in range(len(pairs)):
        a, b, w = pairs[p, 0], pairs[p, 1], weights[p]
        _equations(signals[a, :split], signals[b, :split], y[:split], own[a, 0], own[b, 0], table, sums)
        for i in range(1, 6):
            sums[i, i] += ridge
        solve(sums, 6, w)
        _equations(signals[a, split:], signals[b, split:], y[split:], own[a, 1], own[b, 1], table, sums)
        error = total
        for i in range(6):
            error -= 2 * w[i] * sums[6, i]
            for j in range(6):
                error += w[i] * w[j] * sums[i, j]
        errors[p] = error
    return errors
