"""What a class promises in order to be kept in a model file."""

import os
from typing import Any

import numpy as np

from somscape.storage import model_file
from somscape.storage.serialization import Record


class Stored(Record):
    """A model that can be saved. See `Record` for what is kept."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a zip of JSON and arrays, which `somscape.load` opens.

        Parameters
        ----------
        path : path
            Where to write; by custom it ends in ``.somscape``.
        """
        model_file.save(self, path)


def check_array(name: str, array: Any, shape: tuple[int | None, ...], dtype: type = np.float64) -> None:
    """Refuse a loaded array of another type or shape. `None` in `shape` stands for any length."""
    fits = (
        isinstance(array, np.ndarray)
        and np.issubdtype(array.dtype, dtype)
        and array.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
    )
    if not fits:
        raise ValueError(f"{name} has the wrong type or shape")


def check_indices(name: str, array: Any, shape: tuple[int | None, ...], stop: int, start: int = 0) -> None:
    """Refuse loaded indices that reach outside ``range(start, stop)``."""
    check_array(name, array, shape, np.integer)
    if array.size and (array.min() < start or array.max() >= stop):
        raise ValueError(f"{name} points outside the model")
