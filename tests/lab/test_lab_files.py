"""Files that an earlier release wrote still give the same answers."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from somscape import load

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
RECORDED = json.loads((FIXTURES / "lab.json").read_text())
ROWS = np.array([[5.0, 3.4, np.nan, 0.3], [6.7, 3.0, 5.2, 2.3]])
LINES = pl.DataFrame({"who": ["a", "b", "a"], "paid": [1.5, 90.0, 2.5], "town": ["Brno", "Zlin", "Brno"]})


def answers(model):
    if type(model).__name__ == "Aggregator":
        return model.transform(LINES)["spent"].to_numpy()
    method = next(
        getattr(model, name) for name in ("predict_proba", "predict", "transform") if hasattr(model, name)
    )
    return method(LINES if type(model).__name__ == "TableModel" else ROWS)


@pytest.mark.parametrize("name", RECORDED)
def test_a_file_of_the_first_format_gives_the_recorded_answers(name):
    found = answers(load(FIXTURES / f"{name}.somscape"))
    np.testing.assert_allclose(found, np.array(RECORDED[name], float), atol=1e-6)


def test_parts_that_do_not_fit_together_are_refused(tmp_path):
    model = load(FIXTURES / "TableModel.somscape")
    model.preparation.stages_[-1].names.append("other")
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")
