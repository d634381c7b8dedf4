"""Every model that has a name in the commands, the settings, the studio and the lab.

Classes are imported on first use, so that `somscape --help` can list them without Numba.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class MapEntry(NamedTuple):
    """Where a map's class is, what to call it, and what it does in a sentence."""

    path: str
    label: str
    about: str

    @property
    def cls(self) -> Any:
        return resolve_name(f"somscape.{self.path}")


class PredictorEntry(NamedTuple):
    """Where a classifier and its regressor are: their common stem, and any first arguments that the name implies."""

    stem: str
    arguments: tuple[Any, ...] = ()
    has_regressor: bool = True

    def new(self, classify: bool) -> Any:
        """An unfitted classifier or regressor."""
        return resolve_name(self.stem + ("Classifier" if classify else "Regressor"))(*self.arguments)


MAPS = {
    "som": MapEntry("maps:SOM", "Self-organizing map", "A fixed lattice that unfolds over the rows."),
    "cells": MapEntry(
        "maps:GrowingCellStructures", "Growing cells", "A mesh that is refined where rows are dense."
    ),
    "gas": MapEntry(
        "maps:GrowingNeuralGas",
        "Growing neural gas",
        "Units are born where the error is greatest, and edges where rows lie.",
    ),
    "tree": MapEntry("maps:EvolvingTree", "Evolving tree", "A leaf that wins often splits into children."),
    "multilayer": MapEntry(
        "maps:MultilayerSOM",
        "Multilayer map",
        "A pyramid of lattices, each learning from the one below. The lowest is shown.",
    ),
}
PREDICTORS = {
    "lvq": PredictorEntry("somscape.supervised:LVQ", has_regressor=False),
    **{
        rule: PredictorEntry("somscape.supervised:LVQ", (rule,), has_regressor=False)
        for rule in ("lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", "gmlvq")
    },
    "rbf": PredictorEntry("somscape.supervised:RBF"),
    "growing-rbf": PredictorEntry("somscape.supervised:GrowingRBF"),
    "gmdh": PredictorEntry("somscape.supervised:GMDH"),
    "game": PredictorEntry("somscape.supervised:GAME"),
    "perceptron": PredictorEntry("somscape.supervised:Perceptron"),
    "backprop": PredictorEntry("somscape.supervised:Backprop"),
    "linear": PredictorEntry("somscape.lab:Linear"),
    "baseline": PredictorEntry("sklearn.dummy:Dummy"),
}
