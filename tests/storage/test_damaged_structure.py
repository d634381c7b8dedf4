"""A sound zip whose contents are wrong gives a ValueError or an answer, for every class that can be saved."""

import contextlib
import inspect
import io
import json
import warnings
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from somscape import load, penguins
from somscape.storage.format1 import UPGRADES
from somscape.storage.schemas import SCHEMAS

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures" / "v1").glob("*.somscape"))
LINES = pl.DataFrame({"who": ["a", "b", "a"], "paid": [1.5, 90.0, 2.5], "town": ["Brno", "Zlin", "Brno"]})
USES = ("predict", "predict_proba", "transform", "impute", "apply", "partial_fit")
VALUES = (None, -1, 0, 10**9, 10**30, 1.5, np.nan, "x", True, [], [0], {"dict": []})
ARRAYS = (
    lambda a: a[:-1],
    lambda a: a[:0],
    lambda a: a[..., :-1],
    lambda a: a[None],
    lambda a: a[::-1],
    lambda a: np.concatenate([a, a]),
    lambda a: a.astype(str),
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: np.full_like(a, -7),
    lambda a: np.full_like(a, np.int32(10**9)),
    np.zeros_like,
)


def unpack(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(files.pop("somscape.json")), files


def pack(document, files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in (files | {"somscape.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return buffer


def places(node, label=""):
    """Each attribute and list item, labelled so that the many of one kind are drawn no more often than one."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield f"{label}[]", node, index
            yield from places(item, f"{label}[]")
    elif isinstance(node, dict) and "state" in node:
        for name, item in node["state"].items():
            yield f"{node['class']}.{name}", node["state"], name
            yield from places(item, f"{node['class']}.{name}")
    elif isinstance(node, dict):
        yield from (place for item in node.values() for place in places(item, label))


def damaged(path, rng):
    document, files = unpack(path)
    kinds = list({label: (holder, key) for label, holder, key in places(document["model"])}.values())
    holder, key = kinds[rng.integers(len(kinds))]
    if rng.random() < 0.2:
        del holder[key]
    elif isinstance(holder[key], dict) and "array" in holder[key]:
        name = f"{holder[key]['array']}.npy"
        np.save(buffer := io.BytesIO(), ARRAYS[rng.integers(len(ARRAYS))](np.load(io.BytesIO(files[name]))))
        files[name] = buffer.getvalue()
    else:
        holder[key] = VALUES[rng.integers(len(VALUES))]
    return pack(document, files)


def input_for(model):
    match type(model).__name__:
        case "Segmenter":
            return penguins()[::20]
        case "WEBSOM":
            return model.snippets_[:3]
        case "TableModel" | "Aggregator":
            return LINES
    return 5 * np.random.default_rng(0).random((20, getattr(model, "n_features_in_", 1)))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_damage_ends_in_a_value_error_or_an_answer(path, tmp_path):
    rng, X, refused = np.random.default_rng(0), input_for(load(path)), 0
    for _ in range(25):
        with warnings.catch_warnings(action="ignore"):
            try:
                model = load(damaged(path, rng))
            except ValueError as error:
                refused += "is damaged" in str(error)
                continue
            calls = [(name, [X]) for name in USES] + [("to_html", [tmp_path / "page"]), ("search", [X[0]])]
            for name, arguments in calls:
                with contextlib.suppress(ValueError):
                    hasattr(model, name) and getattr(model, name)(*arguments)
    assert refused


def classes_in(node):
    if isinstance(node, dict) and "class" in node:
        yield node["class"]
    for item in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from classes_in(item)


def test_every_class_of_format_1_is_in_a_kept_file():
    kept = {name for path in FIXTURES[0].parent.rglob("*.somscape") for name in classes_in(unpack(path)[0])}
    assert kept == UPGRADES.keys()


@pytest.mark.parametrize("schema", SCHEMAS.values(), ids=SCHEMAS)
def test_a_schema_holds_every_parameter_of_its_class(schema):
    parameters = inspect.signature(schema.cls).parameters.keys() - set(schema.cls._unsaved)
    assert parameters <= set(schema.attributes.values())


@pytest.mark.parametrize(("name", "value"), [("n_steps_", "x"), ("geometry_", None), ("codebook_", ...)])
def test_a_fitted_attribute_that_is_missing_or_of_another_type_is_named(name, value):
    document, files = unpack(FIXTURES[0].with_stem("SOM"))
    state = document["model"]["state"] | {name: value}
    document["model"]["state"] = {key: item for key, item in state.items() if item is not ...}
    with pytest.raises(ValueError, match=f"{name} of its SOM"):
        load(pack(document, files))


def test_a_parameter_that_the_file_lacks_is_not_defaulted():
    document, files = unpack(FIXTURES[0].with_stem("SOM"))
    del document["model"]["state"]["metric"]
    with pytest.raises(ValueError, match="metric of its SOM is missing"):
        load(pack(document, files))
