"""Maps: each is a codebook and a graph."""

from somscape.maps.base import Map
from somscape.maps.callbacks import Callback, Frame, ProgressBar, TrainingCurve
from somscape.maps.checkpoint import Checkpoint
from somscape.maps.dynamic import GrowthFrame
from somscape.maps.gas import GrowingNeuralGas
from somscape.maps.geometry import Geometry
from somscape.maps.growing_cells import GrowingCellStructures
from somscape.maps.growth import Growth
from somscape.maps.multilayer import MultilayerSOM
from somscape.maps.readable import readable_view
from somscape.maps.sammon import MovingLayout, sammon, sammon_stress
from somscape.maps.som import SOM
from somscape.maps.tree import Branches, EvolvingTree

__all__ = [
    "SOM",
    "Branches",
    "Callback",
    "Checkpoint",
    "EvolvingTree",
    "Frame",
    "Geometry",
    "GrowingCellStructures",
    "GrowingNeuralGas",
    "Growth",
    "GrowthFrame",
    "Map",
    "MovingLayout",
    "MultilayerSOM",
    "ProgressBar",
    "TrainingCurve",
    "readable_view",
    "sammon",
    "sammon_stress",
]
