"""How far to trust the segments: stability, drift and unusual rows."""
