"""Counting the rows within each of many radii."""

from somscape.arrays import Array
from somscape.kernels.compile import kernel


@kernel
def count_in_shells(logs: Array, first: float, step: float, counts: Array) -> None:
    """Add to ``counts[i, s]`` the cells of ``logs[i]`` whose least upper bound is ``first + s * step``."""
    shells = counts.shape[1]
    scale = 1 / step
    for i in range(logs.shape[0]):
        for j in range(logs.shape[1]):
            shell = (logs[i, j] - first) * scale + 1
            if shell < shells:
                counts[i, int(shell) if shell > 0 else 0] += 1
