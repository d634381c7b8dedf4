"""Counting a column's values by unit."""

from somscape.arrays import Array
from somscape.kernels.compile import kernel


@kernel
def count_numbers(
    units: Array, values: Array, inner_edges: Array, center: float, counts: Array, sums: Array, squares: Array
) -> None:
    """Add each value to its unit's bin and moments. NaN goes in the last bin; a unit of -1 is skipped."""
    for row in range(len(values)):
        unit = units[row]
        value = values[row]
        if unit < 0:
            continue
        if value != value:
            counts[unit, counts.shape[1] - 1] += 1
            continue
        passed = 0
        for edge in range(len(inner_edges)):  # Quicker than bisection, whose branches cannot be predicted
            passed += value >= inner_edges[edge]
        counts[unit, passed] += 1
        sums[unit] += value - center
        squares[unit] += (value - center) * (value - center)
