"""A class's annotations are the schema of its part of a model file."""

import dataclasses
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from somscape.arrays import Array

Test = Callable[[Any], bool]

_PLAIN: dict[Any, Test] = {
    Any: lambda _: True,
    Array: lambda value: isinstance(value, np.ndarray) and value.ndim > 0,
    bool: lambda value: isinstance(value, bool | np.bool_),
    int: lambda value: _is_whole(value),
    float: lambda value: isinstance(value, float | np.floating) or _is_whole(value),
}


def misfits(record: Any) -> list[str]:
    """The annotated attributes that `record` lacks, or that hold another type.

    Those are a dataclass's fields, or the fitted attributes of an estimator that has any.
    """
    if not dataclasses.is_dataclass(record) and not any(name.endswith("_") for name in vars(record)):
        return []
    return [
        name
        for name, fits in _tests(record.__class__).items()
        if not (fits(getattr(record, name)) if hasattr(record, name) else name in record._optional)
    ]


def defaults(cls: type) -> dict[str, Any]:
    """The plain defaults of the constructor. They stand in for parameters that are newer than a file."""
    if dataclasses.is_dataclass(cls):
        return {f.name: f.default for f in dataclasses.fields(cls) if f.default is not dataclasses.MISSING}
    parameters = inspect.signature(cls).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


@cache
def _tests(cls: Any) -> dict[str, Test]:
    hints = get_type_hints(cls)
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
    else:
        names = [name for name in hints if name.endswith("_")]
    return {name: _test(hints[name]) for name in names if name not in cls._unsaved}


def _test(hint: Any) -> Test:
    if (origin := get_origin(hint)) is None or hint in _PLAIN:
        return _PLAIN.get(hint, lambda value: isinstance(value, hint))
    parts = [_test(part) for part in get_args(hint) if part is not ...]
    if origin in (Union, UnionType):
        return lambda value: any(fits(value) for fits in parts)
    if origin in (dict, Mapping):
        return lambda value: (
            isinstance(value, Mapping) and all(map(parts[0], value)) and all(map(parts[1], value.values()))
        )
    if origin in (list, Sequence) or ... in get_args(hint):
        return lambda value: _is_list(value) and all(map(parts[0], value))
    return lambda value: (
        _is_list(value)
        and len(value) == len(parts)
        and all(fits(item) for fits, item in zip(parts, value, strict=True))
    )


def _is_whole(value: Any) -> bool:
    """Whether it is an integer that a kernel can take."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and abs(int(value)) < 2**63


def _is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | Mapping)
