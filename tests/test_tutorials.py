"""The tutorials' settings and commands work as they are written, on generated tables with known groups."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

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


def follow(tutorial):
    """Add each block of settings to the file that its first line names, run each command, and return the output."""
    printed = ""
    for language, text in BLOCK.findall((TUTORIALS / tutorial).read_text("utf-8")):
        if language == "toml":
            with Path(re.match(r"# (\w+\.toml)", text)[1]).open("a", encoding="utf-8") as file:
                file.write(text)
            continue
        words = [str(each) for word in text.split()[1:] for each in (sorted(Path().glob(word)) or [word])]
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


def test_accident_types():
    kind = write_accidents("earlier.csv", [200, 170, 140, 110, 90, 70, 50], "2019-01-01")
    later = write_accidents("2020.csv", [40] * 7, "2020-01-01")
    printed = follow("accident-types.md")
    assert "Kind = parked vehicle: 100% here" in printed and "outcome Result = someone hurt: 100%" in printed
    assert "Animals: 14.3% now, 6.0% before" in printed and "The mix of segments has drifted" in printed
    assert pl.read_csv("types/rows.csv")["segment"].to_list() == kind.tolist()
    assert pl.read_csv("2020-scored.csv")["segment"].to_list() == later.tolist()


def test_customer_segments():
    write_sales("sales", range(120), "2010-12-01")
    write_sales("later", range(100, 160), "2011-01-10")
    printed = follow("customer-segments.md")
    assert "Made 120 rows" in printed and "3 lines with no CustomerID" in printed and "covers" not in printed
    assert "days since the last order" in printed and Path("customers/segment-0.csv").exists()
    assert 'label = "spending"' in Path("customers/settings.toml").read_text("utf-8")
    rows = pl.concat(map(pl.read_csv, ["customers/rows.csv", "later-customers.csv"]), how="diagonal_relaxed")
    assert len(rows) == 180 and adjusted_rand_score(rows["CustomerID"] % 2, rows["segment"]) == 1
