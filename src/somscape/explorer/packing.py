"""Writing a page's data as JSON, with its arrays compressed."""

import base64
import dataclasses
import json
import math
import zlib
from typing import Any

import numpy as np

from somscape.arrays import Array

_RANGES = {kind: (np.iinfo(kind).min, np.iinfo(kind).max) for kind in ("uint8", "uint16", "int32")}


def pack(payload: Any) -> str:
    """JSON for `web/src/shared/payload.ts`, which may stand inside a script element.

    Dataclasses become objects, numeric arrays become flat typed arrays, and a lone NaN becomes null.

    Examples
    --------
    >>> print(pack({"name": "</script>", "mean": float("nan")}))
    {"name":"\\u003c/script>","mean":null}
    """
    text = json.dumps(_plain(payload), separators=(",", ":"), ensure_ascii=False)
    return text.replace("<", "\\u003c").encode(errors="replace").decode()


def _plain(value: Any) -> Any:
    match value:
        case str() | None:
            return value
        case float():
            return value if math.isfinite(value) else None
        case np.ndarray() if value.dtype.kind in "biuf":
            return _packed(value)
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case list() | tuple():
            return [item if type(item) is str else _plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return value


def _packed(array: Array) -> dict[str, list[str]]:
    kind = _narrowest(array)
    raw = array.astype(np.dtype(kind).newbyteorder("<")).tobytes()
    data = zlib.compress(
        raw, level=3 if len(raw) > 256 else 0
    )  # To set up a search costs more than it saves there.
    return {"$array": [kind, base64.b64encode(data).decode()]}


def _narrowest(array: Array) -> str:
    """The smallest type that keeps whole numbers as they are, and others to a small part of their range."""
    values = array[np.isfinite(array)] if array.dtype.kind == "f" else array
    if not values.size:
        return "float32"
    low = float(values.min())
    high = float(values.max())
    if values.size == array.size and (array.dtype.kind != "f" or (values == np.rint(values)).all()):
        fitting = (kind for kind, (least, most) in _RANGES.items() if least <= low and high <= most)
        return next(fitting, "float64")
    size = max(-low, high)
    return "float32" if 1e-20 < size < min(1e20, 100 * (high - low)) else "float64"
