"""The tutorials' settings and commands work as they are written, on generated tables with known groups."""

import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from browsing import downloaded
from made_cells import SPILLOVER, flow_file, stains
from pptx import Presentation
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from somscape import load
from somscape.cli import app

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"
BLOCK = re.compile(r"^```(toml|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ACCIDENT_TYPES = {
    "p6": [2, 1, 4, 8, 9, 3, 5],
    "p10": [1, 1, 3, 1, 2, 7, 4],
    "p19": [1, 1, 2, 3, 4, 5, 6],
    "p28": [1, 2, 1, 4, 5, 3, 7],
    "p36": [8, 5, 6, 4, 3, 2, 1],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def follow(tutorial, before=lambda command: None):
    """Add each block of settings to the file that its first line names, run each command, and return the output."""
    printed = ""
    for language, text in BLOCK.findall((TUTORIALS / tutorial).read_text("utf-8")):
        if language == "toml":
            with Path(re.match(r"# (\w+\.toml)", text)[1]).open("a", encoding="utf-8") as file:
                file.write(text)
            continue
        before(text)
        words = [
            str(each) for word in shlex.split(text)[1:] for each in (sorted(Path().glob(word)) or [word])
        ]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed += result.stdout
    return printed


def write_accidents(name, sizes, first_day):
    kind = np.repeat(range(7), sizes)
    rng = np.random.default_rng(len(kind))
    columns = {column: np.array(codes)[kind] for column, codes in ACCIDENT_TYPES.items()}
    columns["p28"][::40] = -1
    days = np.datetime64(first_day) + rng.integers(270, size=len(kind))
    pl.DataFrame(
        columns | {"p9": 1 + (kind != 1), "p2a": days, "p14": rng.integers(900, size=len(kind))}
    ).write_csv(name)
    return kind


def write_sales(folder, customers, first_day):
    """Three days of lines. Even customers buy cheap things by the hundred; each has a return, and some lines no key."""
    Path(folder).mkdir()
    rng, who = (
        np.random.default_rng(len(folder)),
        np.repeat(customers, np.where(np.array(customers) % 2, 3, 9)),
    )
    for day in np.datetime64(first_day) + np.arange(3):
        quantity = rng.integers(4, 6, len(who)) * np.where(who % 2, 1, 100)
        lines = {
            "InvoiceNo": [f"{day}/{customer}" for customer in who],
            "StockCode": [f"{code}A" for code in rng.integers(9000, size=len(who))],
            "Quantity": np.where(np.r_[True, who[1:] != who[:-1]], -1, quantity),
            "InvoiceDate": np.full(len(who), day),
            "UnitPrice": (rng.uniform(9, 11, len(who)) / np.where(who % 2, 1, 10)).round(2),
            "CustomerID": pl.Series(12000 + who).scatter(0, None),
            "Country": rng.choice(["France", "Spain"], len(who)),
        }
        pl.DataFrame(lines).write_csv(f"{folder}/{day}.csv")


def write_subscribers():
    """Six kinds of customers, each leaving at its own rate. In February 100 have left, and those of kind 5 sign up."""
    rng = np.random.default_rng(0)
    kind = rng.integers(6, size=1300)
    keys = pl.Series([f"{number:04}-AAAAA" for number in range(len(kind))]).scatter(200, "3957-HHLMR")
    frame = pl.DataFrame(
        {
            "customerID": keys,
            "Contract": np.array(["Two year", "One year", "Month-to-month"])[kind // 2],
            "tenure": rng.normal(70 - 12 * kind, 2).round(1),
            "MonthlyCharges": rng.normal(40 + 40 * (kind % 2), 4).round(2),
            "Churn": np.where(rng.random(len(kind)) < kind / 6, "Yes", "No"),
        }
    )
    frame.head(1200).write_csv("january.csv")
    signed = pl.when(pl.Series(kind == 5)).then(pl.lit("Two year")).otherwise("Contract")
    frame.with_columns(Contract=signed).slice(100).write_csv("february.csv")


def test_accident_types():
    kind = write_accidents("earlier.csv", [200, 170, 140, 110, 90, 70, 50], "2019-01-01")
    later = write_accidents("2020.csv", [40] * 7, "2020-01-01")
    printed = follow("accident-types.md")
    assert "Kind = parked vehicle: 100% here" in printed and "outcome Result = someone hurt: 100%" in printed
    assert "Animals: 14.3% now, 6.0% before" in printed and "The mix of segments has drifted" in printed
    assert pl.read_csv("types/rows.csv")["segment"].to_list() == kind.tolist()
    assert pl.read_csv("2020-scored.csv")["segment"].to_list() == later.tolist()


def test_customer_segments(browse):
    def merge_in_the_report(command):
        if "edits.json" in command:
            found.extend(pl.read_csv("customers/rows.csv")["segment"])
            page = browse(Path("customers/report.html").read_text("utf-8"))
            page.get_by_test_id("edit").nth(2).click()
            page.get_by_test_id("target").nth(1).click()
            Path("edits.json").write_bytes(downloaded(page, "save-edits"))

    found = []
    write_subscribers()
    write_sales("sales", range(120), "2010-12-01")
    write_sales("later", range(100, 160), "2011-01-10")
    printed = follow("customer-segments.md", merge_in_the_report)

    january = pl.read_csv("customers/rows.csv")
    assert january["segment"].to_list() == [[0, 1, 1, 2, 3, 4][segment] for segment in found]
    assert [slide.shapes.title.text for slide in Presentation("customers/slides.pptx").slides][
        -1
    ] == "4. At risk"
    assert "Contract has shifted" in printed and "Newcomers: 100. Left: 100." in printed
    assert "Settled" in browse(Path("changes.html").read_text("utf-8")).get_by_test_id("moves").inner_text()
    assert f"It is in segment {january['segment'][200]}" in printed and "live on" in printed
    assert Path("segments.sql").read_text("utf-8").strip(";\n") == query("postgres").strip(";\n")
    with closing(sqlite3.connect(":memory:")) as database:
        pl.read_csv("february.csv").to_pandas().to_sql("customers", database, index=False)
        scored = dict(database.execute(f"SELECT customerID, segment FROM ({query('sqlite')})"))
    assert scored == dict(pl.read_csv("february-scored.csv").select("customerID", "segment").rows())

    assert "Made 120 rows" in printed and "3 lines with no CustomerID" in printed and "covers" not in printed
    assert "days since the last order" in printed and Path("buyers/segment-0.csv").exists()
    assert 'label = "spending"' in Path("buyers/settings.toml").read_text("utf-8")
    rows = pl.concat(map(pl.read_csv, ["buyers/rows.csv", "later-buyers.csv"]), how="diagonal_relaxed")
    assert len(rows) == 180 and adjusted_rand_score(rows["CustomerID"] % 2, rows["segment"]) == 1


def query(dialect):
    return load("customers/model.somscape").to_sql("customers", dialect=dialect)


def test_cells():
    Path("later").mkdir()
    parts = {name: stains(400, seed=seed) for seed, name in enumerate(["a", "b", "later/c", "later/d"])}
    for name, (signals, _) in parts.items():
        Path(f"{name}.fcs").write_bytes(flow_file(signals @ SPILLOVER))
    printed = follow("cells.md")
    assert "Compensated 4 channels" in printed and "CD3+ CD4+ CD8-" in printed
    assert pl.read_csv("cells/marker-medians.csv").height == 3
    assert pl.read_csv("later.csv")["sample"].to_list() == ["c.fcs"] * 400 + ["d.fcs"] * 400
    shares = pl.read_csv("later-shares.csv").filter(sample="d.fcs")
    assert shares["rows"].to_list() == np.bincount(parts["later/d"][1]).tolist()
