"""Objects to JSON and plain arrays, and back, with no pickle."""

from collections.abc import Callable
from datetime import date, time
from importlib import import_module
from os import PathLike
from typing import Any, ClassVar

import numpy as np

from somscape.arrays import Array
from somscape.storage import schema

# A file can name only the `Record` classes that these packages export.
PACKAGES = ("maps", "tables", "prepare", "supervised", "segments", "text", "lab")
RENAMED = {
    "tables.Reading": "tables.TableSchema",
    "segments.Reading": "segments.ColumnReport",
    "segments.Yardstick": "segments.OutlierScorer",
}


class Record:
    """An object that a model file may hold: an estimator or a dataclass.

    The file keeps the instance's attributes, except those named in `_unsaved`. They may be None, booleans,
    numbers, strings, arrays, other records, and lists, tuples and dicts of those. The attribute names and
    the name under which the package exports the class are therefore part of the file format.

    On loading, a dataclass's fields and the fitted attributes that a class annotates must have their types,
    and must be there unless they are named in `_optional`. `_check_loaded` sees to the rest.
    """

    _unsaved: ClassVar[tuple[str, ...]] = ()
    _optional: ClassVar[tuple[str, ...]] = ("feature_names_in_",)

    def _check_loaded(self) -> None:
        """Raise `ValueError` unless the sizes and indices just read are safe to hand to a kernel."""


def encode(value: Any, keep: Callable[[Array], int]) -> Any:
    """Turn a value into JSON. `keep` stores an array and returns its number."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, keep) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), keep)}
    if isinstance(value, dict):
        return {"dict": [encode([key, item], keep) for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": encode(value.ravel().tolist(), keep), "shape": value.shape}
    if isinstance(value, np.ndarray):
        return {"array": keep(value)}
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None  # A spent generator cannot repeat the fit, so nothing is gained by keeping it.
    if isinstance(value, PathLike | date | time):
        return str(value)
    if hasattr(value, "__array__") and not isinstance(value, Record):
        return encode(np.asarray(value), keep)
    if isinstance(value, Record):
        kept: Any = value.__getstate__() or {}
        state = {name: encode(item, keep) for name, item in kept.items() if name not in value._unsaved}
        return {"class": _name_of(type(value)), "state": state}
    raise ValueError(f"A model file cannot hold a {type(value).__name__}.")


def decode(node: Any, fetch: Callable[[int], Array]) -> Any:
    """Undo `encode`. `fetch` returns the array with a given number."""
    match node:
        case list():
            return [decode(item, fetch) for item in node]
        case {"tuple": list(items)}:
            return tuple(decode(items, fetch))
        case {"dict": list(items)}:
            return dict(decode(items, fetch))
        case {"objects": list(items), "shape": list(shape)}:
            return np.fromiter(decode(items, fetch), object).reshape(shape)
        case {"array": int(number)}:
            return fetch(number)
        case {"class": str(name), "state": dict(state)}:
            return _rebuild(_class_named(name), {key: decode(item, fetch) for key, item in state.items()})
        case dict():
            raise ValueError("it holds an unknown kind of value")
    return node


def _rebuild(cls: type[Record], state: dict[str, Any]) -> Record:
    for name in state:
        if name.startswith("__") or callable(getattr(cls, name, None)):
            raise ValueError(f"{cls.__name__} has no attribute {name}")
    record = object.__new__(cls)
    vars(record).update(schema.defaults(cls) | state)
    for name in schema.misfits(record):
        raise ValueError(f"{name} of its {cls.__name__} is missing or has the wrong type")
    record._check_loaded()
    return record


def _name_of(cls: type[Record]) -> str:
    name = f"{cls.__module__.removeprefix('somscape.').partition('.')[0]}.{cls.__name__}"
    name = name.replace("config.", "tables.")
    if _exported(name) is not cls:
        raise ValueError(f"A model file can hold only somscape's own classes, not {cls.__name__}.")
    return name


def _class_named(name: str) -> type[Record]:
    found = _exported(RENAMED.get(name, name))
    if not (isinstance(found, type) and issubclass(found, Record)):
        raise ValueError(f"it names an unknown class, {name}")
    return found


def _exported(name: str) -> object:
    package, _, member = name.partition(".")
    return getattr(import_module(f"somscape.{package}"), member, None) if package in PACKAGES else None
