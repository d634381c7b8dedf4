"""How the rate and the radius fall as training goes on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from somscape.arrays import Array


def _exponential_then_linear(first: float, last: float, t: Array) -> Array:
    knee = last + (first - last) / 10
    return np.asarray(
        np.where(t < 0.5, first * (knee / first) ** (2 * t), knee + (last - knee) * (2 * t - 1))
    )


def _above_zero(first: float, last: float) -> float:
    """These curves never reach zero, so they aim a little above it."""
    return last or first / 100


SCHEDULES: dict[str, Callable[[float, float, Array], Array]] = {
    "exponential": lambda first, last, t: first * (_above_zero(first, last) / first) ** t,
    "linear": lambda first, last, t: first + (last - first) * t,
    "inverse": lambda first, last, t: first / (1 + (first / _above_zero(first, last) - 1) * t),
    "gaussian": lambda first, last, t: first * (_above_zero(first, last) / first) ** (t * t),
    "constant": lambda first, last, t: np.full_like(t, first),
    "exponential-linear": _exponential_then_linear,
}


class Schedule(NamedTuple):
    """A value that goes from `first` to `last` along one of the `SCHEDULES`."""

    kind: str
    first: float
    last: float

    def at(self, steps: Array, total: int) -> Array:
        """The values at `steps`, counted from 0. The last of `total` steps, and any after it, take `last`."""
        if self.kind == "constant" or self.first == 0:
            return np.full(len(steps), float(self.first))
        t = np.minimum(steps / (total - 1), 1.0) if total > 1 else np.ones(len(steps))
        return np.where(t < 1, SCHEDULES[self.kind](self.first, self.last, t), self.last)
