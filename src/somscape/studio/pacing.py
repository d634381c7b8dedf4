"""Holding training back to a speed at which it can be watched."""

import threading
import time

PACES = {"slow": 45.0, "normal": 10.0, "fast": 3.0, "full": 0.0}
"""The least number of seconds that a whole run takes."""
EASING = 0.7


def share_of_time(start: float, end: float) -> float:
    """The share of a run's time that lies between two points of its progress. Early on more happens, so it is slower.

    Examples
    --------
    >>> round(share_of_time(0, 0.1), 2), round(share_of_time(0.9, 1), 2)
    (0.2, 0.07)
    """
    return float(end**EASING - start**EASING)


class Pacer:
    """The controls of a run. The training thread calls `hold` after each frame, and any thread the rest.

    Attributes
    ----------
    paused, stopped : bool
    held : float
        The seconds spent in `hold`.
    """

    def __init__(self, pace: str, paused: bool) -> None:
        self.seconds = PACES[pace]
        self.paused = paused
        self.stopped = False
        self.held = 0.0
        self._steps = 0
        self._changed = threading.Condition()

    def control(self, action: str) -> None:
        """Act on "pause", "step", "resume", "stop", or the name of one of the `PACES`."""
        with self._changed:
            self._steps = self._steps + 1 if action == "step" else 0
            self.paused = {"pause": True, "step": True, "resume": False, "stop": False}.get(
                action, self.paused
            )
            self.stopped |= action == "stop"
            self.seconds = PACES.get(action, self.seconds)
            self._changed.notify_all()

    def hold(self, share: float, since: float) -> None:
        """Wait until the `share` of the run that began at the time `since` has lasted as long as it should."""
        began = time.monotonic()
        with self._changed:
            while not self.stopped and not self._steps:
                left = since + share * self.seconds - time.monotonic()
                if left <= 0 and not self.paused:
                    break
                self._changed.wait(None if self.paused else left)
            self._steps = max(0, self._steps - 1)
        self.held += time.monotonic() - began
