"""The parts that every page and plot of a map is made of: its cells, its views, and the shell of a page."""

from somscape.explorer.page import render_page
from somscape.explorer.tiling import Tiling

__all__ = ["Tiling", "render_page"]
