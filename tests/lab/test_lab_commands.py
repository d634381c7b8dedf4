import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from somscape.cli import app

SETTINGS = """
[prepare]
scale = "log"

[prepare.aggregate]
by = "CustomerID"

[prepare.aggregate.columns]
spent = "sum(Quantity * Price)"
lines = "count()"
kind = "commonest(Kind)"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def write_lines(name, customers):
    """Even customers are shops that buy by the hundred."""
    rng, who = np.random.default_rng(len(name)), np.repeat(customers, 3)
    lines = {
        "CustomerID": 12000 + who,
        "Quantity": rng.integers(1, 5, len(who)) * np.where(who % 2, 1, 100),
        "Price": rng.uniform(2, 4, len(who)).round(2),
        "Kind": np.where(who % 2, "home", "=shop"),
    }
    pl.DataFrame(lines).write_csv(name)


def test_a_trained_model_scores_a_file_as_it_was_saved(folder):
    rows = [f"{i / 10:.1f};{'ab'[i % 2]};{20 + i}".replace(".", ",") for i in range(60)]
    (folder / "bones.csv").write_text("\n".join(["wear;side;age", *rows]))
    (folder / "new.csv").write_text("note;side;wear\n=1+1;a;0,2\nodd;c;5,5\nblank;;\n")
    printed = run("train bones.csv --target age --bands 50 --model linear --jobs 1")
    assert all(word in printed for word in ("age (2 classes)", "linear", "baseline", "Saved bones.somscape"))
    assert "side: 1 cell of a new level" in run("apply bones.somscape new.csv --out scored.csv")
    scored = pl.read_csv("scored.csv")
    assert scored.select("note", "wear", "predicted_age").rows() == [
        ("'=1+1", "0,2", "under 50"),
        ("odd", "5,5", "50 or more"),
        ("blank", None, None),
    ]


def test_compare_prints_and_writes_its_results(folder):
    write_lines("lines.csv", range(40))
    printed = run(
        "compare lines.csv --target Kind --models lvq --repeats 2 --test-size 25 --noise 10% --damage 50"
    )
    assert all(words in printed for words in ("2 random splits with 25%", "noise", "10%", "damage", "50%"))
    assert pl.read_csv("lines-comparison/scores.csv")["model"].sort().to_list() == [
        "baseline",
        "linear",
        "lvq",
    ]
    assert pl.read_csv("lines-comparison/runs.csv").height == 2 * (3 + 3 + 1)
    assert "Models of Kind" in (folder / "lines-comparison/report.html").read_text()


@pytest.fixture
def invoices(folder):
    (folder / "sales.toml").write_text(SETTINGS)
    write_lines("may.csv", range(60))
    write_lines("june.csv", range(40, 100))
    write_lines("new.csv", [500, 501])


def test_invoice_lines_are_mapped_as_customers_and_so_are_new_lines(invoices):
    run("map may.csv june.csv --settings sales.toml --ignore lines --segments 2 --out first")
    customers = pl.read_csv("first/rows.csv")
    segments = dict(customers.select("kind", "segment").unique().rows())
    assert (customers.height, customers["lines"].sum(), sorted(segments.values())) == (100, 360, [0, 1])
    run("apply first/model.somscape new.csv --out scored.csv")
    expected = [(12500, segments["'=shop"]), (12501, segments["home"])]
    assert pl.read_csv("scored.csv").select("CustomerID", "segment").rows() == expected
    run("map may.csv june.csv --settings first/settings.toml --out second")
    assert pl.read_csv("second/rows.csv").equals(customers)


def test_a_model_of_customers_is_trained_on_lines_and_scores_lines(invoices):
    run("train may.csv june.csv --settings sales.toml --target kind --model lvq --jobs 1")
    run("apply may.somscape new.csv --out scored.csv")
    assert pl.read_csv("scored.csv")["predicted_kind"].to_list() == ["'=shop", "home"]


@pytest.mark.parametrize(
    ("options", "cells", "expected"),
    [
        ("--missing -1", "1.5,4\n4.5,6\n2.5,-1\n,3", "On the 2 rows where age is known: RMSE 2.2"),
        ("--bands 5", "1,2\n4,9\n4,1\n1,", "On the 3 rows where age is known: accuracy 66.7%"),
        ("", "1,soon\n2,later", "Predicted age for 2 rows.\nScored"),
    ],
)
def test_apply_measures_its_predictions_where_the_target_is_known(folder, options, cells, expected):
    wear = np.linspace(0, 5, 200)
    pl.DataFrame({"wear": wear, "age": 2 * wear}).write_csv("bones.csv")
    (folder / "new.csv").write_text(f"wear,age\n{cells}\n")
    run(f"train bones.csv --target age --model linear --jobs 1 {options}")
    assert expected in run("apply bones.somscape new.csv")


@pytest.mark.parametrize("classes", [("low", "high", "new"), (3, 7, 5)])
def test_a_class_that_training_never_saw_counts_as_a_miss(folder, classes):
    wear = np.linspace(0, 5, 200)
    pl.DataFrame({"wear": wear, "age": np.where(wear < 2.5, *classes[:2])}).write_csv("bones.csv")
    pl.DataFrame({"wear": [0.5, 4.5, 1.5, 3.5], "age": [*classes, None]}).write_csv("new.csv")
    run("train bones.csv --target age --model linear --jobs 1")
    assert "On the 3 rows where age is known: accuracy 66.7%" in run("apply bones.somscape new.csv")


def test_compare_names_the_models_that_tie():
    wear = np.random.default_rng(0).normal(size=(2, 200))
    pl.DataFrame({"wear": wear[0], "age": wear.sum(axis=0)}).write_csv("bones.csv")
    printed = run("compare bones.csv --target age --models rbf --jobs 1")
    tie = next(line for line in printed.splitlines() if line.startswith("Within one deviation"))
    assert "rbf" in tie and "linear" in tie and "baseline" not in tie
