"""Rules that end training early, and the rows that the error is watched on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource, Reweighted, Source
from somscape.maps.callbacks import Callback, Frame

WATCHED_ROWS = 5000
_GOLDEN = (5**0.5 - 1) / 2


def stop_rules(target_error: float | None, tol: float | None) -> list[Callback]:
    rules: list[Callback] = [] if target_error is None else [lambda frame: frame.error <= target_error]
    return rules if tol is None else [*rules, _Convergence(tol)]


@dataclass
class _Convergence:
    """Stops when no unit has moved by more than `tol` times the spread of the codebook."""

    tol: float
    last: Array | None = None

    def __call__(self, frame: Frame) -> bool:
        last = self.last
        self.last = frame.codebook
        if last is None:
            return False
        return bool(
            np.linalg.norm(frame.codebook - last, axis=1).max() <= self.tol * np.linalg.norm(last.std(0))
        )


def watched_rows(source: Source) -> Source:
    """The held-out rows if there are any, or else the training rows; a fixed sample if they are many."""
    rng = np.random.default_rng(0)
    if not isinstance(source, HoldingOut):
        return ArraySource(*source.sample(WATCHED_ROWS, rng))
    drawn = rng.choice(source.n_rows, min(source.n_rows, int(WATCHED_ROWS / source.share)), replace=False)
    return ArraySource(*source.whole.take_finite(drawn[~source.factors(drawn)]))


class HoldingOut(Reweighted):
    """A source in which a share of the rows, spread evenly from the first on, has no weight."""

    def __init__(self, whole: Source, share: float) -> None:
        super().__init__(whole, partial(_is_kept, share=share))
        self.share = share


def _is_kept(indices: Array, share: float) -> Array:
    return indices * _GOLDEN % 1 >= share
