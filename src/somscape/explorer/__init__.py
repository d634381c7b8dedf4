"""The explorer: a fitted model as one offline page."""

from somscape.explorer.documents import documents_page
from somscape.explorer.page import notebook_frame, render_page, write_page
from somscape.explorer.reports import map_page, segmenter_page
from somscape.explorer.tiling import Tiling

__all__ = [
    "Tiling",
    "documents_page",
    "map_page",
    "notebook_frame",
    "render_page",
    "segmenter_page",
    "write_page",
]
