"""How every kernel is compiled: lazily, without the GIL, and cached where there is room."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# NaN marks a missing value, so the flags that assume it away are never set.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Numba renews a cached kernel only when the kernel's own file changes, and would go on using old helpers from
# other files after an upgrade. It files the cache under the function's name, so that names all the source.
_EDITION = f"_{crc32(b''.join(map(Path.read_bytes, sorted(Path(__file__).parent.glob('*.py'))))):08x}"


def kernel(function: F) -> F:
    """Compile a function that Python calls. Floating-point arithmetic is strict."""
    return _cached(function, _nrt=True, **_OPTIONS)


def reordering_kernel(function: F) -> F:
    """Like `kernel`, but sums may be reordered and fused, so that plain reduction loops vectorize."""
    return _cached(function, fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)


def bare_kernel(function: F) -> F:
    """Like `kernel`, but neither it nor its helpers may allocate, so that no references are counted."""
    return _cached(function, _nrt=False, **_OPTIONS)


def helper(function: F) -> F:
    """Compile a function that only kernels call; it is inlined into them and cached with them."""
    return cast(F, njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS))


def _cached(function: F, **options: Any) -> F:
    function.__qualname__ += _EDITION
    compiled = njit(function, **options)
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(F, compiled)
