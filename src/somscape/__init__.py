"""Kohonen maps and their relatives: from a messy table to explained segments."""

import lazy_loader

# Names load on first use, so that the command starts without Numba or scikit-learn. `__init__.pyi` lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
