"""From files to a typed table, and from a typed table to a matrix and back."""

import lazy_loader

# Names load on first use, so that reading a table does not wait for Numba. `__init__.pyi` lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
