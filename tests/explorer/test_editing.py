"""Editing segments in the offline report, and asking about one row."""

import json
from copy import copy

import numpy as np
import pytest
from browsing import downloaded, settle
from explored import customers, drag, loop_round, rename, report, segmenter, spots
from playwright.sync_api import expect

from somscape import Segmenter
from somscape.reports import segmenter_page
from somscape.segments.reasons import row_reasons


@pytest.fixture
def page(browse):
    return browse(report())


def applied(page):
    return copy(segmenter()).edit(json.loads(downloaded(page, "save-edits")))


def assert_shows(page, seg):
    """The page's own figures for an edit are those that Python finds."""
    expect(page.get_by_test_id("size")).to_have_text([f"{each.size} rows" for each in seg.segments_])
    shares = np.array([[outcome.value for outcome in each.outcomes] for each in seg.segments_]).T.ravel()
    shown = [float(text.strip("<>%")) for text in page.get_by_test_id("outcome-value").all_text_contents()]
    assert shown == pytest.approx(100 * shares, abs=1)


def test_a_name_stays_with_its_rows_through_other_numbers_of_segments_and_a_reload(page):
    t, luxury = page.get_by_test_id, segmenter().units_[-1]
    rename(page, 2, "Rich")
    t("segment-count").get_by_label("4").check()
    page.reload()
    expect(t("card")).to_have_count(4)
    expect(t("segment-name").nth(int(segmenter().partitions_[4].units[luxury]))).to_have_text("Rich")
    t("segment-count").get_by_label("2").check()
    expect(t("card").nth(int(segmenter().partitions_[2].units[luxury]))).to_contain_text("Rich")
    t("segment-count").get_by_label("3").check()
    rename(page, 1, "Rich")
    page.keyboard.press("Escape")
    expect(t("segment-name").filter(has_text="Rich")).to_have_count(1)
    assert json.loads(downloaded(page, "save-edits"))["names"] == {"2": "Rich"}


def test_merging_splitting_and_a_lasso_leave_as_one_file_and_are_undone(page):
    t, found = page.get_by_test_id, segmenter()
    expect(t("edit-bar")).to_be_hidden()
    t("edit").last.click()
    t("target").last.click()
    np.testing.assert_array_equal(applied(page).labels_, found.labels_.clip(0, 1))
    assert_shows(page, applied(page))
    t("edit").last.click()
    t("split").click()
    np.testing.assert_array_equal(applied(page).labels_, found.labels_)

    t("main-map").evaluate("map => map.scrollIntoView({ block: 'center' })")
    units = [0, 1, 2, 18, 19, 20, 9, 10]
    drag(page, loop_round(spots(t("main-map"), found.map_.geometry_)[units]))
    t("make-segment").click()
    rename(page, 3, "Corner")
    page.reload()
    settle(page)
    edited = applied(page)
    assert_shows(page, edited)
    assert edited.segments_[3].name == "Corner"
    assert set(np.flatnonzero(edited.partition_.units == 3)) == set(units)

    t("segment-count").get_by_label("2").check()
    t("segment-count").get_by_label("Edited").check()
    expect(t("segment-name").last).to_have_text("Corner")
    for _ in range(4):
        t("undo").click()
    expect(t("edit-bar")).to_be_hidden()
    expect(t("segment-name")).to_have_text([each.name for each in found.segments_])


def test_a_row_says_what_holds_it_in_its_segment(page):
    t, seg = page.get_by_test_id, segmenter()
    reasons = row_reasons(seg, seg.table_, np.array([599]))
    t("row-box").fill("600")
    page.keyboard.press("Enter")
    expect(t("reasons")).to_contain_text(f"runner-up is {reasons.runners_up[0]}")
    weightiest = t("reasons").locator("tbody td").first
    expect(weightiest).to_have_text(reasons.columns[reasons.contributions[0].argmax()])
    t("unusual").get_by_test_id("why").first.click()
    expect(t("reasons")).to_contain_text("Row 18 is in")
    expect(t("reasons")).to_be_in_viewport()
    t("row-box").fill("601")
    t("explain-row").click()
    expect(t("reasons")).to_have_text("This report does not hold that row.")


def test_a_steering_outcome_stays_honest_after_an_edit(browse):
    table = customers().with_columns(
        left=np.random.default_rng(0).random(600) < np.repeat([0.2, 0.5, 0.8], 200)
    )
    seg = Segmenter(3, target="left", ignore=["kind"]).fit(table)
    page = browse(segmenter_page(seg))
    expect(page.get_by_test_id("outcomes")).to_contain_text("rows that did not steer")
    page.get_by_test_id("edit").last.click()
    page.get_by_test_id("target").last.click()
    assert_shows(page, seg.merge([1, 2]))
    tallies = page.get_by_test_id("outcome-tally").all_text_contents()
    assert sum(int(text.split()[0]) for text in tallies) < 600
