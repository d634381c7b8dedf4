"""The explorer's views, drawn with matplotlib for papers. They need `pip install "somscape[plots]"`.

Examples
--------
>>> from sklearn.datasets import load_iris
>>> from somscape import SOM, plots
>>> X = load_iris().data
>>> ax = plots.u_matrix(SOM(shape=(6, 9)).fit(X))
>>> ax.get_title()
'U-matrix'
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError('somscape.plots needs matplotlib: pip install "somscape[plots]"')

from somscape.plots.cells import markers, samples
from somscape.plots.charts import outcomes, over_time, profiles, training_curve
from somscape.plots.fields import fields, frequencies, label_image, persistence, transitions
from somscape.plots.glyphs import lines, pies, stars
from somscape.plots.maps import (
    errors,
    hits,
    p_matrix,
    plane,
    planes,
    segments,
    u_matrix,
    u_star_matrix,
    values,
)
from somscape.plots.sheet import Options

__all__ = [
    "Options",
    "errors",
    "fields",
    "frequencies",
    "hits",
    "label_image",
    "lines",
    "markers",
    "outcomes",
    "over_time",
    "p_matrix",
    "persistence",
    "pies",
    "plane",
    "planes",
    "profiles",
    "samples",
    "segments",
    "stars",
    "training_curve",
    "transitions",
    "u_matrix",
    "u_star_matrix",
    "values",
]
