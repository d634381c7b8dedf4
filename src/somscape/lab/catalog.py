"""Models by name, as the commands take them: ``gmdh``, or ``lvq(n_prototypes=50)``."""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor

from somscape import maps, supervised
from somscape.lab.clusters import ClusterClassifier
from somscape.lab.linear import LinearClassifier, LinearRegressor
from somscape.maps.parameters import check_choice

Maker = Callable[[], Any]

MAPS: dict[str, Maker] = {
    "som": maps.SOM,
    "cells": maps.GrowingCellStructures,
    "gas": maps.GrowingNeuralGas,
    "tree": maps.EvolvingTree,
    "multilayer": maps.MultilayerSOM,
}
# A classifier, and a regressor if there is one
LEARNERS: dict[str, tuple[Maker, Maker | None]] = {
    "lvq": (supervised.LVQClassifier, None),
    **{
        rule: (partial(supervised.LVQClassifier, rule), None)
        for rule in ("lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", "gmlvq")
    },
    "rbf": (supervised.RBFClassifier, supervised.RBFRegressor),
    "growing-rbf": (supervised.GrowingRBFClassifier, supervised.GrowingRBFRegressor),
    "gmdh": (supervised.GMDHClassifier, supervised.GMDHRegressor),
    "game": (supervised.GAMEClassifier, supervised.GAMERegressor),
    "perceptron": (supervised.PerceptronClassifier, supervised.PerceptronRegressor),
    "backprop": (supervised.BackpropClassifier, supervised.BackpropRegressor),
    "linear": (LinearClassifier, LinearRegressor),
    "baseline": (DummyClassifier, DummyRegressor),
}
BASELINES = ("linear", "baseline")
USUAL_REGRESSORS = ("som", "rbf", "growing-rbf", "gmdh", "game", "perceptron")
USUAL_CLASSIFIERS = ("lvq", "gmlvq", *USUAL_REGRESSORS)


def make_models(models: Any, classify: bool, labels: bool = True) -> dict[str, Any]:
    """Unfitted estimators by name, ending with the two yardsticks. See `compare` for the forms of `models`."""
    if models is None:
        models = list(MAPS) if not labels else USUAL_CLASSIFIERS if classify else USUAL_REGRESSORS
    named = dict(models) if isinstance(models, Mapping) else _named(_listed(models))
    named |= {name: name for name in BASELINES if name not in named}
    return {name: make_model(model, classify, labels) for name, model in named.items()}


def make_model(model: Any, classify: bool, labels: bool = True) -> Any:
    """An unfitted classifier or regressor, given a name, a map or an estimator."""
    if not (labels or classify):
        raise ValueError("Training without labels names clusters by their class. Cut the target into bands.")
    if isinstance(model, str):
        model = _parsed(model, classify)
    if isinstance(model, maps.Map):
        wrapper = supervised.MapClassifier if classify else supervised.MapRegressor
        return wrapper(model) if labels else ClusterClassifier(model)
    if not isinstance(model, BaseEstimator) or not (is_classifier if classify else is_regressor)(model):
        raise ValueError(f"{model!r} cannot predict {'classes' if classify else 'a number'}.")
    return model


def _listed(models: Any) -> Sequence[Any]:
    if isinstance(models, str):
        return [text.strip() for text in _split_outside_brackets(models) if text.strip()]
    return models if isinstance(models, Sequence) and not isinstance(models, BaseEstimator) else [models]


def _split_outside_brackets(text: str) -> list[str]:
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += "," + piece
        else:
            parts.append(piece)
    return parts


def _named(models: Sequence[Any]) -> dict[str, Any]:
    return {model if isinstance(model, str) else " ".join(repr(model).split()): model for model in models}


def _parsed(text: str, classify: bool) -> Any:
    name = text.partition("(")[0]
    check_choice("A model's name", key := name.strip().lower(), [*LEARNERS, *MAPS])
    maker = MAPS[key] if key in MAPS else LEARNERS[key][not classify]
    if maker is None:
        raise ValueError(f"{key} predicts classes, but the target is a number. Cut it with --bands.")
    return maker().set_params(**_arguments(text, text[len(name) :] or "()"))


def _arguments(text: str, brackets: str) -> dict[str, Any]:
    """Literals only; a bare word stands for itself, so that a shell needs no inner quotes."""
    try:
        match ast.parse("model" + brackets, mode="eval").body:
            case ast.Call(ast.Name(), [], keywords):
                return {
                    str(word.arg): word.value.id
                    if isinstance(word.value, ast.Name)
                    else ast.literal_eval(word.value)
                    for word in keywords
                }
    except (SyntaxError, ValueError, TypeError):
        pass
    raise ValueError(f"Cannot read the model {text}. Write it like lvq(rule=lvq1, n_prototypes=50).")
