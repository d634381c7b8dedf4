"""The explorer: a fitted model as one offline page."""

from somscape.explorer.page import notebook_frame, render_page, write_page
from somscape.explorer.tiling import Tiling

__all__ = ["Tiling", "notebook_frame", "render_page", "write_page"]
