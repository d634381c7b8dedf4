"""Maps: each is a codebook and a graph."""

from somscape.maps.base import Map
from somscape.maps.callbacks import Callback, Frame, ProgressBar, TrainingCurve
from somscape.maps.geometry import Geometry
from somscape.maps.sammon import MovingLayout, sammon, sammon_stress
from somscape.maps.som import SOM

__all__ = [
    "SOM",
    "Callback",
    "Frame",
    "Geometry",
    "Map",
    "MovingLayout",
    "ProgressBar",
    "TrainingCurve",
    "sammon",
    "sammon_stress",
]
