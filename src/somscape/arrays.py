"""Names for the array types in signatures, and what every estimator does about masks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def unmasked(X: Any) -> Any:
    """`X` as it is, unless it is a masked array: then a plain one, with NaN for each masked cell."""
    if not isinstance(X, np.ma.MaskedArray):
        return X
    if not np.ma.is_masked(X):
        return X.data
    return np.ma.filled(X.astype(np.result_type(X.dtype, np.float32), copy=False), np.nan)
