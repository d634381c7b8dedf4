"""Models by name, as the commands take them: ``gmdh``, or ``lvq(n_prototypes=50)``."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from somscape import maps, supervised
from somscape.config.registry import MAPS, PREDICTORS
from somscape.lab.clusters import ClusterClassifier
from somscape.lab.problem import Target
from somscape.maps.parameters import check_choice, check_number
from somscape.supervised.base import ClassWeight
from somscape.wording import quote

BASELINES = ("linear", "baseline")
USUAL_REGRESSORS = ("som", "rbf", "growing-rbf", "gmdh", "game", "perceptron")
USUAL_CLASSIFIERS = ("lvq", "gmlvq", *USUAL_REGRESSORS)


def make_models(models: Any, classify: bool, labels: bool = True) -> dict[str, Any]:
    """Unfitted estimators by name, ending with the two baselines. See `compare` for the forms of `models`."""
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
        return wrapper(model, smooth=True) if labels else ClusterClassifier(model)
    if not isinstance(model, BaseEstimator) or not (is_classifier if classify else is_regressor)(model):
        raise ValueError(f"{model!r} cannot predict {'classes' if classify else 'a number'}.")
    return model


def with_class_weights(models: dict[str, Any], target: Target, class_weight: ClassWeight) -> dict[str, Any]:
    """The models with their own class weights or else the given ones, by the classes' places, as they learn them."""

    def by_place(weights: ClassWeight) -> ClassWeight:
        if not isinstance(weights, Mapping):
            return weights
        given = {target.place(name): weight for name, weight in weights.items()}
        for place, weight in given.items():
            check_number(f"The weight of {quote(target.classes[place])}", weight, 1e-12, 1e12)
        return dict.fromkeys(range(len(target.classes)), 1.0) | given

    if class_weight is not None and not target.classes:
        raise ValueError(f"{target.name} is a number, so it takes no class weights. Cut it with --bands.")
    if not isinstance(class_weight, Mapping | None):
        check_choice("class_weight", class_weight, ["balanced"])
    weighted = dict(models)
    for name, model in models.items():
        if hasattr(model, "class_weight") and (weights := model.class_weight or class_weight):
            weighted[name] = clone(model).set_params(class_weight=by_place(weights))
    return weighted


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
    check_choice("A model's name", key := name.strip().lower(), [*PREDICTORS, *MAPS])
    if key in PREDICTORS and not (classify or PREDICTORS[key].has_regressor):
        raise ValueError(f"{key} predicts classes, but the target is a number. Cut it with --bands.")
    model = MAPS[key].cls() if key in MAPS else PREDICTORS[key].new(classify)
    return model.set_params(**_arguments(text, text[len(name) :] or "()"))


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
