"""Nothing is cut, out of reach or other than it says: on a phone, on paper, in a picture or in a download."""

import csv
import io
import re
from functools import cache
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from browsing import chromium_only, downloaded, settle
from explored import customers, drag, loop_round, report, segmenter, spots
from playwright.sync_api import expect

from somscape import SOM, Segmenter
from somscape.reports import segmenter_page

PHONE = {"width": 390, "height": 800}
LONG = "Distance from the nearest controlled junction, measured in "
CUT_TEXTS = """() => [...document.querySelectorAll("main *:not(.scroll, select, .map-view, .unseen)")]
  .filter(e => e instanceof HTMLElement && getComputedStyle(e).overflow !== "visible" && !e.matches(".share-bar"))
  .filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1)
  .map(e => e.textContent)"""
SMALLEST_CHART_TEXT = """() => Math.min(...[...document.querySelectorAll(".chart text")]
  .filter(text => text.getClientRects().length)
  .map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""


@cache
def wide():
    """Twelve segments of a table with long names that differ only at their ends, and 70 columns."""
    rng = np.random.default_rng(0)
    numbers = {f"x{i}": rng.normal(size=300).round(2) for i in range(67)}
    named = {LONG + unit: 9 * rng.normal(size=300).round(2) for unit in ("metres", "yards")}
    table = pl.DataFrame(named | numbers | {"road": rng.choice([LONG + "feet", "none of these"], 300)})
    seg = Segmenter(12, map=SOM(shape=(5, 6)), describe=["road"], weights=dict.fromkeys(named, 30)).fit(table)
    return segmenter_page(seg)


def test_downloaded_rows_hold_the_cells_of_rows_csv(browse, tmp_path):
    rng = np.random.default_rng(0)
    cells = {
        "turnover": [f"{value:.2f}" for value in rng.uniform(1e6, 2e6, 90)],
        "opens": [f"{hour:02}:25:00" for hour in rng.integers(6, 20, 90)],
        "balance": [f"-{value} €" for value in rng.integers(1, 500, 90)],
        "město": rng.choice(["Brno", "=Ústí", 'a "b", c', "00501"], 90),
        "age": ["NA", "call Jane 555-1234", *(f"{value:.1f}" for value in rng.uniform(18, 80, 88))],
    }
    pl.DataFrame(cells).write_csv(tmp_path / "shops.csv")
    Segmenter(1, kinds={"age": "number"}).fit(tmp_path / "shops.csv").export(tmp_path / "out")
    html = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Jane" not in html
    page = browse(html)
    page.get_by_test_id("explore").click()
    saved, written = (
        list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
        for content in (downloaded(page, "download-rows"), (tmp_path / "out" / "rows.csv").read_bytes())
    )
    written[1]["age"] = ""
    names = [*cells, "segment", "segment_name", "unit"]
    assert [[row[name] for name in names] for row in saved] == [
        [row[name] for name in names] for row in written
    ]
    expect(page.get_by_test_id("holdings")).to_contain_text("could not be read")


def test_a_regions_dates_are_true_as_worded(browse):
    days = np.datetime64("2019-01-01") + np.arange(600) // 2
    table = pl.DataFrame({"day": days, "rise": np.linspace(0.5, 9.5, 600)})
    seg = Segmenter(2, map=SOM(shape=12)).fit(table)
    page = browse(segmenter_page(seg))
    expect(page.get_by_test_id("time")).to_contain_text("Rows in each week")
    for units in [0, 1, 2], [4, 5, 6], [9, 10, 11]:
        drag(page, loop_round(spots(page.get_by_test_id("main-map"), seg.map_.geometry_)[units]))
        fact = page.get_by_test_id("inspector").get_by_test_id("fact").filter(has_text="day").inner_text()
        ends = list(map(np.datetime64, re.findall(r"\d{4}-\d\d-\d\d", fact)))
        first, last = [days[0], *ends] if "up to" in fact else [*ends, days[-1]][:2]
        holds = (days >= first) & (days <= last)
        shares = (100 * holds[np.isin(seg.units_, units)].mean(), 100 * holds.mean())
        assert shares == pytest.approx(list(map(int, re.findall(r"(\d+)%", fact))), abs=0.51)


def test_a_card_has_its_outcome_and_total_rounded_as_in_python(browse):
    table = pl.DataFrame({"x": np.repeat([0.5, 90.5], [167, 33]) + np.linspace(0, 1, 200)})
    table = table.with_columns(left=pl.int_range(200) >= 178, spend=pl.col("x").ceil() + 0.25)
    seg = Segmenter(2, describe=["left", "spend"], kinds={"spend": "number"}, total="spend").fit(table)
    page = browse(segmenter_page(seg))
    card = page.get_by_test_id("card").last
    expect(card).to_contain_text(f"{33 / 200:.0%} 33 rows")
    expect(card).to_contain_text(re.compile("left = true 67% here, 11% overall", re.IGNORECASE))
    expect(card).to_contain_text(
        f"Share of all spend {table['spend'][167:].sum() / table['spend'].sum():.0%}"
    )
    expect(page.get_by_test_id("outcomes")).to_contain_text("22 of 33")


def test_a_wide_table_of_many_segments_is_whole_on_a_phone_and_in_a_picture(browse):
    page = browse(wide(), viewport=PHONE)
    t = page.get_by_test_id
    colors = (
        t("card").locator("header .badge").evaluate_all("all => all.map(badge => badge.style.background)")
    )
    assert len(set(colors)) == 12
    t("explore").first.click()
    settle(page)
    assert not page.evaluate(CUT_TEXTS) and page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(t("selected-rows").locator("th").last).to_have_text("road")
    expect(page.get_by_role("link", name="Map", exact=True)).to_be_in_viewport(ratio=1)
    t("wall-key").scroll_into_view_if_needed()
    t("plane").nth(8).scroll_into_view_if_needed()
    expect(page.get_by_role("link", name="Planes")).to_be_in_viewport(ratio=1)

    picture = ElementTree.fromstring(downloaded(page, "planes-svg"))
    texts = {"".join(text.itertext()) for text in picture.iter("{http://www.w3.org/2000/svg}text")}
    names = [f"{number} · {name}" for number, name in enumerate(t("segment-name").all_text_contents())]
    assert {LONG + "metres", LONG + "yards", *names} <= texts

    t("profiles").get_by_test_id("more").focus()
    page.keyboard.press("Enter")
    expect(t("profiles").locator("tbody tr").nth(10)).to_be_focused()
    expect(t("profiles").locator("th").first).to_be_in_viewport()


@chromium_only
def test_paper_has_every_column_and_segment_in_legible_type(browse):
    page = browse(wide())
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4, less its margins
    settle(page)
    assert not page.evaluate(CUT_TEXTS) and page.evaluate("document.documentElement.scrollWidth") <= 703
    expect(page.get_by_test_id("profiles").locator("th .badge")).to_have_count(12)
    expect(page.get_by_test_id("profiles").locator("tbody tr")).to_have_count(3 * 70)
    assert 0.75 * page.evaluate(SMALLEST_CHART_TEXT) >= 6.5  # Points


def test_the_keyboard_reads_charts_and_one_segment_is_shown_alone(browse):
    page = browse(report())
    t = page.get_by_test_id
    t("histogram").nth(1).focus()
    page.keyboard.press("End")
    expect(t("tooltip")).to_contain_text("Here")
    t("time-segment").select_option("2")
    t("time-png").focus()
    for key in "Tab", "ArrowRight":
        page.keyboard.press(key)
    week = customers().filter(pl.col("day").dt.truncate("1w") == pl.date(2024, 1, 8), kind="luxury")
    expect(t("tooltip").locator("b")).to_have_text("Week of 2024-01-08")
    expect(t("tooltip").locator("dd")).to_contain_text([f"{len(week)} ("])
    expect(t("tooltip").locator("dd")).to_have_count(1)


@chromium_only
def test_a_finger_reads_charts_and_draws_a_lasso_that_starts_downward(browse):
    page = browse(report(), viewport=PHONE, has_touch=True)
    t = page.get_by_test_id
    t("period").nth(5).tap()
    expect(t("tooltip")).to_contain_text("Week of")
    t("main-map").evaluate("map => map.scrollIntoView({ block: 'center' })")
    corners = loop_round(spots(t("main-map"), segmenter().map_.geometry_)[[0, 1, 2, 18, 19, 20]])
    finger = page.context.new_cdp_session(page)
    for kind, (x, y) in zip(
        ["Start", "Move", "Move", "Move"], [corners[i] for i in (0, 3, 2, 1)], strict=True
    ):
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y}]})
        settle(page)
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(t("selection-name")).to_have_text("8 units")
