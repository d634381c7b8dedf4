"""The report on a Segmenter, in a browser."""

import csv
import io
import re

import numpy as np
import polars as pl
import pytest
from browsing import chromium_only, downloaded, settle
from explored import SIZES, colors_at, customers, rename, report, segmenter
from playwright.sync_api import expect

from somscape import Segmenter
from somscape.reports import segmenter_page
from somscape.tables import Settings
from somscape.wording import count

HOSTILE = "</script><!--<img src=x onerror=alert(1)>\"'&amp; {{7*7}}"


@pytest.fixture
def page(browse):
    return browse(report())


def test_it_opens_on_a_card_for_each_segment(page):
    order = page.locator("main > section").evaluate_all("all => all.map(section => section.id)")
    assert order == ["segments", "profiles", "outcomes", "time", "map", "planes", "unusual", "row", "reading"]
    expect(page.get_by_test_id("size")).to_have_text([f"{size} rows" for size in SIZES.values()])
    for card, segment in zip(page.get_by_test_id("card").all(), segmenter().segments_, strict=True):
        expect(card).to_be_in_viewport(ratio=1)
        for text in segment.name, segment.facts[0].text, segment.rule.text, segment.rule.sql, "% steady":
            expect(card).to_contain_text(text)
    expect(page.get_by_test_id("holdings")).to_contain_text(
        "every row of the table. Columns left out of the rows: customer_id, remark"
    )


def test_profiles_outcomes_time_and_reading_show_the_tables_own_figures(page):
    price = (
        page.get_by_test_id("profiles")
        .get_by_role("row")
        .filter(has=page.get_by_role("button", name="price"))
    )
    expect(price).to_contain_text(f"mean {customers()['price'][500:].mean():.3g}")
    price.get_by_test_id("histogram").last.hover()
    expect(page.get_by_test_id("tooltip")).to_contain_text(re.compile("price: .*Here.*All rows"))
    expect(page.get_by_test_id("outcome-value")).to_have_text([f"{share:.0%}" for share in np.eye(3).ravel()])

    page.get_by_test_id("period").first.hover()
    first, second = segmenter().histograms_[[h.name for h in segmenter().histograms_].index("day")].bins[:2]
    early = customers().filter(pl.col("day").cast(pl.String) < second, kind="bulk")
    expect(page.get_by_test_id("tooltip").locator("b")).to_have_text(f"Week of {first}")
    expect(page.get_by_test_id("tooltip").locator("dd").first).to_contain_text(f"{len(early)} (")
    page.get_by_test_id("time-scale").get_by_label("Shares").check()
    expect(page.get_by_test_id("time")).to_contain_text("100%")
    for view, text in ("time", first), ("outcomes", "luxury"):
        assert text in downloaded(page, f"{view}-svg").decode()
    expect(page.get_by_test_id("reading").get_by_role("row").nth(1)).to_contain_text(
        "customer_ididentifierLeft out"
    )


def test_an_unusual_row_leads_to_its_unit(page):
    row = page.get_by_test_id("unusual").get_by_role("row").nth(1)
    expect(row.get_by_role("cell").first).to_have_text("18")
    row.get_by_test_id("show-unit").click()
    expect(page.get_by_test_id("selection-name")).to_contain_text(f"Unit {segmenter().units_[17]} ")
    expect(page.get_by_test_id("main-map")).to_be_in_viewport()


def test_switching_the_number_of_segments_changes_every_view(page):
    borders = page.get_by_test_id("plane-map").first.get_by_test_id("border-lines")
    before = borders.inner_html()
    page.get_by_test_id("segment-count").get_by_label("5").check()
    expect(page.get_by_test_id("size")).to_have_text(
        [count(s.size, "row") for s in segmenter().partitions_[5].segments]
    )
    expect(page.get_by_test_id("profiles").locator("th .badge")).to_have_count(5)
    expect(page.get_by_test_id("outcome-value")).to_have_count(15)
    expect(page.get_by_test_id("main-map").locator("circle")).to_have_count(5)
    assert borders.inner_html() != before


def test_new_names_reach_every_view_and_the_settings_repeat_them(page, tmp_path):
    name = 'Big "spenders" \\ žlutí'
    page.get_by_test_id("segment-count").get_by_label("2").check()
    rename(page, 0, "Abandoned", "Escape")
    rename(page, 1, name)
    expect(page.get_by_test_id("rename").nth(1)).to_be_focused()
    for view in "segments", "profiles", "outcomes", "time", "main-map", "inspector":
        expect(page.get_by_test_id(view)).to_contain_text(name)
    (tmp_path / "settings.toml").write_bytes(downloaded(page, "download-settings"))
    assert list(Settings.read(tmp_path / "settings.toml").segment_names) == [1]
    again = Segmenter(settings=tmp_path / "settings.toml").fit(customers())
    assert [segment.name for segment in again.segments_] == [
        segmenter().partitions_[2].segments[0].name,
        name,
    ]
    np.testing.assert_array_equal(again.partition_.units, segmenter().partitions_[2].units)


def test_a_report_with_no_rows_says_so_and_still_profiles(browse):
    page = browse(segmenter_page(segmenter(), rows=False))
    expect(page.get_by_test_id("holdings")).to_contain_text("no rows")
    page.get_by_test_id("explore").first.click()
    expect(page.get_by_test_id("selection-size")).to_have_text("300 rows, 50% of all")
    expect(page.get_by_test_id("download-rows")).to_have_count(0)


def test_text_from_the_table_stays_text_in_the_page_and_its_downloads(browse):
    levels = [HOSTILE, "=1+1", "__proto__"]
    table = pl.DataFrame(
        {HOSTILE: levels * 20, "$array": [-1.5, 2.5, 9.5] * 20, "unit": ["@a\x01", "b", "b"] * 20}
    )
    page = browse(segmenter_page(Segmenter(2).fit(table), title=HOSTILE))
    rename(page, 0, HOSTILE)
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    rows = []
    for number in 0, 1:
        page.get_by_test_id("explore").nth(number).click()
        rows += csv.DictReader(io.StringIO(downloaded(page, "download-rows").decode()))
    assert {row[HOSTILE] for row in rows} == {HOSTILE, "'=1+1", "__proto__"}
    assert {row["$array"] for row in rows} == {"-1.5", "2.5", "9.5"}
    assert {row["unit"] for row in rows} == {"'@a\x01", "b"} and "somscape_unit" in rows[0]
    assert downloaded(page, "planes-png").startswith(b"\x89PNG")


def test_the_policy_allows_no_request_and_no_other_script(page):
    policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|connect-src|'self'|http|\*", policy)


@chromium_only
def test_it_follows_the_systems_theme_and_its_switch(browse):
    page = browse(report(), color_scheme="dark")
    assert colors_at(page.screenshot(), [(3, 300)]) == ["#111317"]
    page.get_by_test_id("theme").click()
    assert colors_at(page.screenshot(), [(3, 300)]) == ["#f7f7f5"]


def test_nothing_spills_out_of_a_narrow_window(browse):
    page = browse(report(), viewport={"width": 360, "height": 640})
    page.get_by_test_id("explore").first.click()
    page.get_by_test_id("layer").select_option(label="shop")
    settle(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.get_by_test_id("main-map").bounding_box()["width"] > 280


@chromium_only
def test_it_prints_on_white_without_controls(browse):
    page = browse(report(), color_scheme="dark")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    for control in "segment-count", "rename", "explore", "layer", "map-svg", "zoom-in":
        expect(page.get_by_test_id(control).first).to_be_hidden()
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 4


def test_it_works_inside_a_notebook(browse):
    page = browse(
        "<!doctype html><meta charset=utf-8><link rel=icon href=data:,>" + segmenter()._repr_html_()
    )
    frame = page.frames[-1]
    frame.get_by_role("link", name="Map").click()
    frame.get_by_test_id("pick-segment").last.click()
    expect(frame.get_by_test_id("selection-size")).to_have_text("100 rows, 17% of all")
    assert frame.evaluate("window.origin") == "null"


def test_a_table_of_equal_rows_has_a_report(browse):
    page = browse(segmenter_page(Segmenter().fit(np.full((20, 2), 7.0))))
    page.get_by_test_id("explore").click()
    expect(page.get_by_test_id("selection-size")).to_have_text("20 rows, 100% of all")
    expect(page.locator("main")).not_to_contain_text(re.compile("NaN|undefined|null"))


def test_many_segments_lie_inside_a_few_groups(browse):
    rng = np.random.default_rng(0)
    centers = np.repeat(300 * np.eye(4), 4, axis=0) + np.tile(40 * np.eye(4), (4, 1))
    seg = Segmenter(16).fit(np.repeat(centers, 30, axis=0) + rng.normal(size=(480, 4)))
    page = browse(segmenter_page(seg))
    groups = page.get_by_test_id("group")
    expect(groups).to_have_count(len(seg.partition_.top.segments))
    expect(page.get_by_test_id("card").first).to_be_hidden()
    groups.last.locator("summary").first.click()
    inside = seg.partition_.inside(seg.partition_.top.segments[-1].number)
    expect(page.get_by_test_id("segment-name").filter(visible=True)).to_have_text(
        [each.name for each in inside]
    )
