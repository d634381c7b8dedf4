"""The studio: a page, served to this machine alone, in which maps are set up and watched as they learn."""

from somscape.studio.server import Studio

__all__ = ["Studio"]
