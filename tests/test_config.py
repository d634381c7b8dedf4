"""One registry of models, and options that always win over the settings."""

import tomllib

import pytest
from typer.testing import CliRunner

from somscape import SOM, Segmenter, Settings, penguins
from somscape.cli import app
from somscape.config.registry import MAPS, MapEntry
from somscape.lab.catalog import make_model
from somscape.segments.demo import PENGUINS_FILE
from somscape.studio import catalog

KEPT = {"method": "ward", "neighbors_only": True, "seed": 5, "shape": [3, 4], "segments": 2}


def used_by_command(tmp_path, *options):
    (tmp_path / "kept.toml").write_text(
        Segmenter(settings=Settings(map=KEPT)).fit(penguins()).settings_text()
    )
    command = [
        "map",
        PENGUINS_FILE,
        "--settings",
        tmp_path / "kept.toml",
        "--out",
        tmp_path / "out",
        *options,
    ]
    CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    return tomllib.loads((tmp_path / "out/settings.toml").read_text("utf-8"))["map"]


def test_the_settings_hold_where_no_option_is_given(tmp_path):
    assert used_by_command(tmp_path) == KEPT | {"model": "som"}


def test_an_option_wins_even_at_its_default_and_over_its_rivals(tmp_path):
    used = used_by_command(tmp_path, "--method", "auto", "--seed", "0", "--max-units", "30")
    assert used == {"model": "som", "segments": 2, "method": "auto", "seed": 0, "max_units": 30}


def test_a_flag_of_the_settings_can_be_turned_off(tmp_path):
    assert "neighbors_only" not in used_by_command(tmp_path, "--no-neighbors-only")


def test_a_parameter_wins_even_at_the_usual_value():
    settings = Settings(map=KEPT, ignore=["species"])
    seg = Segmenter(method="auto", random_state=0, describe=["species"], settings=settings).fit(penguins())
    used = tomllib.loads(seg.settings_text())
    assert (used["map"]["method"], seg.map_.random_state) == ("auto", 0)
    assert used["columns"]["species"]["use"] == "describe"


def test_one_line_in_the_registry_offers_a_map_everywhere(monkeypatch):
    monkeypatch.setitem(MAPS, "plain", MapEntry("maps:SOM", "Plain", "A map under another name."))
    assert isinstance(Segmenter(2, settings=Settings(map={"model": "plain"})).fit(penguins()).map_, SOM)
    assert make_model("plain(epochs=3)", classify=True).map.epochs == 3
    assert {"max_units", "epochs", "segments"} <= {field.name for field in catalog._form("plain")}
    with pytest.raises(ValueError, match="plain"):
        Segmenter(settings=Settings(map={"model": "plane"})).fit(penguins())
