"""Every result file and page, for all models.

A model's `to_html` and `export` find this package as ``somscape.reports`` when they are called. No model imports it.
"""

import lazy_loader

# Names load on first use, so that writing one model's files does not import the other models.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
