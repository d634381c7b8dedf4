"""Watching and stopping training."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from somscape.arrays import Array
from somscape.maps.geometry import Geometry


@dataclass
class Frame:
    """The state of a map in training. Read what you need during the call: it is worked out on demand.

    Attributes
    ----------
    progress : float
        The share of the planned training that is done, from 0 to 1.
    step : int
        The number of rows presented so far.
    rows : ndarray of shape (rows, features)
        A fixed sample of at most 2,000 training rows, with missing values filled in.
    """

    progress: float
    step: int
    rows: Array = field(repr=False)
    _error: Callable[[], float] = field(repr=False)
    _codebook: Callable[[], Array] = field(repr=False)
    _geometry: Callable[[], Geometry] = field(repr=False)

    @cached_property
    def error(self) -> float:
        """The quantization error, estimated on a sample or on the rows just presented."""
        return self._error()

    @cached_property
    def codebook(self) -> Array:
        """A copy of the codebook, of shape (units, features)."""
        return self._codebook()

    @cached_property
    def geometry(self) -> Geometry:
        """The units' places and edges."""
        return self._geometry()


Callback = Callable[[Frame], bool | None]
"""A function of a `Frame`. If it returns True, training stops and the map is kept as it stands."""


def should_stop(callbacks: Iterable[Callback], frame: Frame) -> bool:
    """Show the frame to every callback, and say whether any asks to stop."""
    answers = [callback(frame) for callback in callbacks]
    return any(answers)


@dataclass
class TrainingCurve:
    """A callback that records the error.

    Attributes
    ----------
    steps, errors : list
        The rows presented and the quantization error, at each frame.

    Examples
    --------
    >>> from somscape import SOM
    >>> curve = TrainingCurve()
    >>> som = SOM(epochs=5).fit([[0.0], [1.0], [2.0]], callbacks=[curve])
    >>> len(curve.errors)
    5
    """

    steps: list[int] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    def __call__(self, frame: Frame) -> None:
        self.steps.append(frame.step)
        self.errors.append(frame.error)


class ProgressBar:
    """A callback that draws a bar on standard error.

    Examples
    --------
    >>> from somscape import SOM
    >>> with ProgressBar() as bar:
    ...     som = SOM().fit([[0.0], [1.0], [2.0]], callbacks=[bar])
    """

    def __init__(self, description: str = "Training") -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        self._bar = Progress(console=Console(stderr=True), redirect_stdout=False)
        self._task = self._bar.add_task(escape(description), total=1.0)

    def __call__(self, frame: Frame) -> None:
        self._bar.start()
        self._bar.update(self._task, completed=frame.progress)
        if frame.progress >= 1:
            self._bar.stop()

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: Any) -> None:
        self._bar.stop()
