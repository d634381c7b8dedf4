"""What the `fit` of every estimator needs: a generator from its seed, and a way back if it fails."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from somscape.arrays import Seed

F = TypeVar("F", bound=Callable[..., Any])


def all_or_nothing(fit: F) -> F:
    """Give an estimator back its attributes if `fit` fails or is interrupted.

    Otherwise it would go on answering, from a mixture of two fits.
    """

    @wraps(fit)
    def guarded(self: Any, *args: Any, **options: Any) -> Any:
        before = vars(self).copy()
        try:
            return fit(self, *args, **options)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(F, guarded)


def generator(random_state: Seed) -> np.random.Generator:
    """The generator for a user's `random_state`."""
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            f"The seed (random_state) must be a whole number of 0 or more, a generator or None; not {random_state!r}."
        ) from None
