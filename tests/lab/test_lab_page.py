import numpy as np
import polars as pl
import pytest
from browsing import downloaded
from playwright.sync_api import expect

from somscape.lab import compare
from somscape.reports.pages.comparison import comparison_page

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def table():
    x = np.random.default_rng(0).normal(size=120)
    return pl.DataFrame(
        {"x": x, "y": 3 * x, "group": ["a", HOSTILE] * 60, HOSTILE: np.where(x > 0, HOSTILE, "no")}
    )


def test_the_page_of_classes_shows_every_part_and_text_stays_text(table, browse):
    models = ["lvq", "lvq(rate=-1)"]
    result = compare(table, HOSTILE, models, noise=[0.2], damage=[0.5], by="group", n_jobs=1)
    page = browse(comparison_page(result))
    assert page.locator("h1").inner_text() == f"Models of {HOSTILE}"
    assert f"{result.summary()['mean'][0]:.1%}" in page.get_by_test_id("verdict").inner_text()
    assert "lvq(rate=-1) failed" in page.get_by_test_id("failure").inner_text()
    assert [page.get_by_test_id(cause).get_by_test_id("curve").count() for cause in ("noise", "damage")] == [
        3,
        1,
    ]
    assert HOSTILE in page.get_by_test_id("subgroups").inner_text()
    assert page.get_by_test_id("errors-of").count() == 2
    assert "Rows\t60\t60" in page.get_by_test_id("subgroups").inner_text()
    assert page.get_by_test_id("gains-chart").get_by_test_id("curve").count() == 2
    page.get_by_test_id("gains-class").select_option(label=HOSTILE)
    expect(page.get_by_test_id("lift-chart")).to_contain_text("Lift for </")
    assert HOSTILE in page.get_by_test_id("recall").inner_text()
    assert page.locator("img").count() == 0
    assert b"lvq" in downloaded(page, "scores-svg")


def test_the_page_of_a_number_and_one_split_fits_a_phone(table, browse):
    page = browse(
        comparison_page(compare(table, "y", "rbf", repeats=1, n_jobs=1)),
        viewport={"width": 380, "height": 700},
    )
    assert page.get_by_test_id("dots").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert "NaN" not in page.locator("main").inner_html()


def test_many_classes_get_a_list_of_confusions(browse):
    y = np.arange(300) % 50
    X = np.column_stack([np.cos(y / 8), np.sin(y / 8)])[np.where(y == 7, 8, y)]
    page = browse(comparison_page(compare(X, y.astype(str), "lvq(n_prototypes=50)", folds=2, n_jobs=1)))
    first = page.get_by_test_id("errors-of").first.locator("tbody tr").first.inner_text().split()
    assert sorted(first[:2]) == ["7", "8"]
