"""Checks of an estimator's parameters, with messages that name the parameter and what it takes."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from somscape.arrays import Array
from somscape.engines.sources import check_weights


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")


def check_flags(estimator: Any, *names: str) -> None:
    """Text such as "false" would count as true."""
    for name in names:
        if (value := getattr(estimator, name)) not in (True, False):
            raise ValueError(f"{name} must be True or False, not {value!r}.")


def check_count(
    name: str, value: Any, least: int = 1, most: float = np.inf, *, optional: bool = False
) -> None:
    fits = isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most
    if not fits and not (optional and value is None):
        raise ValueError(f"{name} must be a whole number {_range(least, most)}, not {value!r}.")
    if fits and value >= 2**63:
        raise ValueError(f"{name} is too large to count: {value}.")


def check_number(
    name: str, value: Any, least: float = 0, most: float = np.inf, *, optional: bool = False
) -> None:
    fits = isinstance(value, Real) and least <= float(value) <= most and np.isfinite(float(value))
    if not fits and not (optional and value is None):
        raise ValueError(f"{name} must be a number {_range(least, most)}, not {value!r}.")


def first_and_last(name: str, value: Any, most: float = np.inf) -> tuple[float | None, float | None]:
    """A schedule's two ends. One number stands for both, and None for an end that is chosen for you."""
    ends = tuple(value) if np.iterable(value) else (value, value)
    if len(ends) != 2:
        raise ValueError(f"{name} must be one number or a pair (first, last), not {value!r}.")
    for end in ends:
        check_number(name, end, 0, most, optional=True)
    return ends[0], ends[1]


def as_weights(name: str, values: Any, count: int) -> Array:
    """`count` finite weights, none negative and not all zero, as float64."""
    weights = np.asarray(values, np.float64)
    check_weights(name, weights, count)
    return weights


def _range(least: float, most: float) -> str:
    return f"of {least:,} or more" if most == np.inf else f"from {least:,} to {most:,}"


def usual_units(n_rows: float, most: float) -> float:
    """The size of a map that is given none: Vesanto's ``5 * sqrt(rows)`` units, and `most` at most."""
    return float(min(5 * n_rows**0.5, most))
