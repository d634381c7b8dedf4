"""Rules that end training early, and the rows that the error is watched on."""

from dataclasses import dataclass

import numpy as np

from somscape.arrays import Array
from somscape.engines import ArraySource, Block, Source
from somscape.maps.callbacks import Callback, Frame

WATCHED_ROWS = 5000
_GOLDEN = (5**0.5 - 1) / 2


def stop_rules(target_error: float | None, tol: float | None) -> list[Callback]:
    rules: list[Callback] = [] if target_error is None else [lambda frame: frame.error <= target_error]
    return rules if tol is None else [*rules, _Stillness(tol)]


@dataclass
class _Stillness:
    """Stops when no unit has moved by more than `tol` times the spread of the codebook."""

    tol: float
    last: Array | None = None

    def __call__(self, frame: Frame) -> bool:
        last, self.last = self.last, frame.codebook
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
    return ArraySource(*source.whole.take_finite(drawn[source.is_held(drawn)]))


class HoldingOut(Source):
    """A source in which a share of the rows, spread evenly from the first on, has no weight."""

    def __init__(self, whole: Source, share: float) -> None:
        self.whole, self.share = whole, share
        self.n_rows, self.n_features = whole.n_rows, whole.n_features

    def is_held(self, indices: Array) -> Array:
        return indices * _GOLDEN % 1 < self.share

    def rows(self, start: int, stop: int) -> Block:
        return self._weighted(self.whole.rows(start, stop), np.arange(start, stop))

    def take(self, indices: Array) -> Block:
        return self._weighted(self.whole.take(indices), indices)

    def _weighted(self, block: Block, indices: Array) -> Block:
        return Block(
            block.values,
            np.where(self.is_held(indices), 0.0, 1.0 if block.weights is None else block.weights),
        )
