"""Classifiers and regressors: vector quantizers, radial basis networks, GMDH, GAME and their relatives."""

from somscape.supervised.fields import MapClassifier, MapRegressor, output_fields
from somscape.supervised.game import GAMEClassifier, GAMERegressor
from somscape.supervised.gmdh import GMDHClassifier, GMDHRegressor
from somscape.supervised.growing import GrowingRBFClassifier, GrowingRBFRegressor
from somscape.supervised.lvq import LVQClassifier
from somscape.supervised.network import Network
from somscape.supervised.perceptrons import (
    BackpropClassifier,
    BackpropRegressor,
    PerceptronClassifier,
    PerceptronRegressor,
)
from somscape.supervised.rbf import RBFClassifier, RBFRegressor

__all__ = [
    "BackpropClassifier",
    "BackpropRegressor",
    "GAMEClassifier",
    "GAMERegressor",
    "GMDHClassifier",
    "GMDHRegressor",
    "GrowingRBFClassifier",
    "GrowingRBFRegressor",
    "LVQClassifier",
    "MapClassifier",
    "MapRegressor",
    "Network",
    "PerceptronClassifier",
    "PerceptronRegressor",
    "RBFClassifier",
    "RBFRegressor",
    "output_fields",
]
