"""Resuming a long fit that was killed."""

import time
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import joblib

from somscape.arrays import Array
from somscape.storage import Stored, load

PATIENCE = 20  # Saving may take a twentieth of the time.


class Resumable(Protocol):
    @property
    def state(self) -> tuple[int, Array, Any]: ...

    @state.setter
    def state(self, state: tuple[int, Array, Any]) -> None: ...


@dataclass
class Checkpoint(Stored):
    """How far a fit has come. The `fingerprint` stands for its parameters and a sample of its rows."""

    fingerprint: str
    state: tuple[int, Array, Any]


class Checkpointer:
    """Takes up the fit in `path`, if there is one, and keeps that file current until `finish`."""

    def __init__(self, path: str | PathLike[str], training: Resumable, identity: Any) -> None:
        self.path = Path(path)
        self.training = training
        self.fingerprint = joblib.hash(identity)
        self._due = 0.0
        if self.path.exists():
            found = load(self.path)
            if not isinstance(found, Checkpoint) or found.fingerprint != self.fingerprint:
                raise ValueError(
                    f"{path} is not a checkpoint of this fit on these rows. Remove it, or name another."
                )
            training.state = found.state

    def keep(self) -> None:
        if (start := time.monotonic()) >= self._due:
            Checkpoint(self.fingerprint, self.training.state).save(self.path)
            self._due = start + PATIENCE * (time.monotonic() - start)

    def finish(self) -> None:
        self.path.unlink(missing_ok=True)
