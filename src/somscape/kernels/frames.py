"""A *frame* is a center and a scale for each column, which make the most of a low precision."""

import numpy as np

from somscape.arrays import Array
from somscape.kernels import shorts
from somscape.kernels.compile import kernel, reordering_kernel


@reordering_kernel
def float_frame(points: Array, factors: Array) -> Array:
    """Center on a median of the units, and scale by a power of two so that squares stay in float32's range."""
    count, features = points.shape
    frame = np.empty((2, features))
    spread = 0.0
    for k in range(features):
        a = points[count // 4, k]
        b = points[count // 2, k]
        c = points[3 * count // 4, k]
        frame[0, k] = max(min(a, b), min(max(a, b), c))
        for unit in range(0, count, 1 + count // 16):
            spread += abs(points[unit, k] - frame[0, k]) * factors[k]
    scale = 2.0 ** -np.floor(np.log2(spread / 1024)) if 1e-300 < spread < 1e300 else 1.0
    for k in range(features):
        frame[1, k] = factors[k] * scale
    return frame


@reordering_kernel
def short_frame(points: Array, rows: Array, factors: Array) -> Array:
    """Fit the units, and rows like these with some room to spare, into int16 and their distances into int32."""
    frame = np.empty((2, points.shape[1]))
    middle = points[len(points) // 2]
    low = middle.copy()
    high = middle.copy()
    for point in points:
        for k in range(len(point)):
            low[k] = min(low[k], point[k])
            high[k] = max(high[k], point[k])
    step = 1e-150
    for row in rows:
        squares = 0.0
        for k in range(len(row)):
            value = row[k] if abs(row[k]) < np.inf else middle[k]
            low[k] = min(low[k], value)
            high[k] = max(high[k], value)
            squares += ((value - middle[k]) * factors[k]) ** 2
        step = max(step, np.sqrt(squares) / 44_000)
    for k in range(len(middle)):
        step = max(step, (high[k] - low[k]) * factors[k] * 0.7 / shorts.LARGEST)
    for k in range(len(middle)):
        frame[0, k] = (low[k] + high[k]) / 2
        frame[1, k] = factors[k] / step
    return frame


@kernel
def to_frame(points: Array, names: Array, frame: Array, far: float, units: Array) -> None:
    """Write the named points in the frame. A negative name pads with a unit that is `far` in every column."""
    whole = units.itemsize == 2
    for slot in range(len(names)):
        point = points[max(names[slot], 0)]
        unit = units[slot]
        for k in range(len(point)):
            value = (point[k] - frame[0, k]) * frame[1, k] if names[slot] >= 0 else far
            unit[k] = np.rint(value) if whole else value


@kernel
def group_means(points: Array, order: Array, size: int) -> Array:
    """The mean of each `size` points in `order`."""
    means = np.zeros(((len(order) + size - 1) // size, points.shape[1]))
    for slot in range(len(order)):
        point = points[order[slot]]
        mean = means[slot // size]
        share = 1 / min(size, len(order) - slot // size * size)
        for k in range(len(point)):
            mean[k] += share * point[k]
    return means
