"""Changing the segments of a fitted map by hand, with no new training."""
