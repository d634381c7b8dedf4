"""Models and settings that the commands of release 0.1 wrote, with the answers that they gave there.

`answers.json` has each command. The tables are generated.
"""

import json
import shlex
import tomllib
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from somscape import Segmenter, load
from somscape.cli import app

FOLDER = Path(__file__).parents[1] / "fixtures/v1/commands"
ANSWERS = json.loads((FOLDER / "answers.json").read_text("utf-8"))


def named(*kinds):
    return [name for name in ANSWERS if name.startswith(kinds)]


@pytest.fixture(params=["as released", "saved again"])
def model_file(request, name, tmp_path):
    path = FOLDER / f"{name}.somscape"
    if request.param == "saved again":
        load(path).save(path := tmp_path / "again.somscape")
    return path


@pytest.mark.parametrize("name", named("map", "train"))
def test_new_rows_are_scored_as_they_were(name, model_file, tmp_path):
    command = shlex.join(
        map(str, ["apply", model_file, FOLDER / "new.csv", "--out", tmp_path / "scored.csv"])
    )
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    scored = pl.read_csv(tmp_path / "scored.csv")
    for column, cells in ANSWERS[name]["scored"].items():
        expected = pytest.approx(cells, rel=1e-6, abs=2e-4) if scored[column].dtype.is_float() else cells
        assert scored[column].to_list() == expected, column


@pytest.mark.parametrize("name", named("map"))
def test_the_findings_are_whole(name, model_file):
    seg = load(model_file)
    assert seg.verdict_ == ANSWERS[name]["verdict"]
    left_out = tuple(f"{column.name}: " for column in seg.readings_ if column.role == "left out")
    assert seg.notes_ == [note for note in ANSWERS[name]["notes"] if not note.startswith(left_out)]
    assert [segment.rule.text for segment in seg.segments_] == ANSWERS[name]["rules"]
    assert tomllib.loads(seg.settings_text()) == tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", ["map", "map-prepared", "map-tree"])
def test_a_report_can_be_written(name, tmp_path):
    load(FOLDER / f"{name}.somscape").export(tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text("utf-8"))["verdict"] == ANSWERS[name]["verdict"]


@pytest.mark.parametrize("name", named("map"))
def test_the_settings_still_give_the_same_kind_of_map_of_the_same_columns(name):
    earlier = load(FOLDER / f"{name}.somscape")
    seg = Segmenter(settings=FOLDER / f"{name}.toml").fit(FOLDER / "train.csv")
    assert type(seg.map_) is type(earlier.map_)
    assert seg.encoding_.feature_names == earlier.encoding_.feature_names
    assert getattr(seg.map_, "metric", None) == getattr(earlier.map_, "metric", None)


@pytest.mark.parametrize("name", named("documents"))
def test_documents_are_placed_and_found_as_they_were(name, model_file):
    websom = load(model_file)
    texts = pl.read_csv(FOLDER / "new-texts.csv")["text"].to_list()
    assert websom.predict(texts).tolist() == ANSWERS[name]["units"]
    found = websom.answer("bank profit", 3)["documents"]
    expected = ANSWERS[name]["answer"]["documents"]
    assert [each["name"] for each in found] == [each["name"] for each in expected]
    assert [each["score"] for each in found] == pytest.approx([each["score"] for each in expected], abs=1e-4)
