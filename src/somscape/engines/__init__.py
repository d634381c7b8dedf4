"""The one pass over the rows, and who runs it."""

from somscape.engines.backends import connect, foreign_source, on_cluster, require_cuda
from somscape.engines.metric import Metric
from somscape.engines.scanning import Engine
from somscape.engines.screens import Shortcut
from somscape.engines.search import Found, Search
from somscape.engines.sources import ArraySource, Block, Reweighted, Source
from somscape.engines.totals import Totals, Want

__all__ = [
    "ArraySource",
    "Block",
    "Engine",
    "Found",
    "Metric",
    "Reweighted",
    "Search",
    "Shortcut",
    "Source",
    "Totals",
    "Want",
    "connect",
    "foreign_source",
    "on_cluster",
    "require_cuda",
]
