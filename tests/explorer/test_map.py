"""The map and its linked views, in a browser."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from browsing import downloaded, settle
from explored import (
    colors_at,
    count_lines,
    customers,
    drag,
    loop_round,
    report,
    segmenter,
    spots,
    unit_colors,
)
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

from somscape import SOM, GrowingNeuralGas, Segmenter
from somscape.explorer import Tiling
from somscape.plots.style import PALETTE
from somscape.reports import map_page, segmenter_page
from somscape.segments.explain.profiles import significance

SVG = "{http://www.w3.org/2000/svg}"
LOWEST, HIGHEST = "#440154", "#fde725"


@pytest.fixture
def page(browse):
    page = browse(report())
    page.get_by_role("link", name="Map", exact=True).click()
    return page


def main_spots(page):
    return spots(page.get_by_test_id("main-map"), segmenter().map_.geometry_)


def main_colors(page):
    return unit_colors(page, page.get_by_test_id("main-map"), segmenter().map_.geometry_)


def selected_units(page):
    return pl.read_csv(io.BytesIO(downloaded(page, "download-units")))["unit"].to_list()


@pytest.mark.parametrize("lattice", ["hex", "rect"])
def test_every_view_tooltip_and_export_marks_the_same_cell(browse, lattice):
    codebook = np.zeros((15, 2))
    codebook[1] = 10
    som = SOM.from_codebook(codebook, shape=(3, 5), lattice=lattice)
    page = browse(map_page(som, np.full((4, 2), 10.0), labels=["here"] * 4))
    view, marked = page.get_by_test_id("main-map"), [LOWEST, HIGHEST, *[LOWEST] * 13]
    assert unit_colors(page, page.get_by_test_id("plane-map").first, som.geometry_) == marked

    page.get_by_test_id("layer").select_option("hits")
    points, label = spots(view, som.geometry_), view.get_by_text("here").bounding_box()
    assert points[0, 0] < points[1, 0] and points[1, 1] < points[6, 1]
    assert (label["x"] + label["width"] / 2, label["y"] + label["height"] / 2) == pytest.approx(
        points[1], abs=3
    )
    page.get_by_role("button", name="Labels").click()
    assert unit_colors(page, view, som.geometry_) == marked

    points = spots(view, som.geometry_)
    box = view.bounding_box()
    page.mouse.move(*points[1])
    expect(page.get_by_test_id("tooltip")).to_contain_text("Unit 1 (row 0, column 1)Rows4 (100%)")
    page.mouse.click(*points[1])
    assert pl.read_csv(io.BytesIO(downloaded(page, "download-rows")))["unit"].to_list() == [1] * 4

    inside = points - [box["x"], box["y"]]
    paths = ElementTree.fromstring(downloaded(page, "map-svg")).iter(f"{SVG}path")
    cell = next(path.get("d") for path in paths if path.get("fill") == HIGHEST)
    assert np.array(re.findall(r"([\d.]+),([\d.]+)", cell), float).mean(0) == pytest.approx(inside[1], abs=1)
    assert colors_at(downloaded(page, "map-png"), 2 * (inside + np.array([16, 47]))) == marked


def test_each_layer_colors_the_units_by_its_values(page):
    fitted, filled = segmenter(), segmenter().hits_ > 0
    page.get_by_role("button", name="Names").click()
    assert main_colors(page) == [PALETTE["segments"][number] for number in fitted.partition_.units]
    by_unit = (
        customers()
        .with_columns(unit=fitted.units_)
        .group_by("unit")
        .agg(pl.col("price").mean(), (pl.col("shop") == "depot").mean())
        .sort("unit")
    )
    viridis = colormaps["viridis"](np.arange(256))[:, :3]

    def assert_follows(values):
        shown = [
            np.abs(viridis - to_rgb(color)).sum(1).argmin() for color in np.array(main_colors(page))[filled]
        ]
        assert np.all(np.diff(np.array(shown)[np.argsort(values)]) >= 0) and np.ptp(shown) > 100

    u, p = fitted.map_.u_matrix(), fitted.density_
    measures = {"U-matrix": u, "P-matrix": p, "U*-matrix": u * (p.max() - p), "Hits": fitted.hits_}
    measures["Error"] = fitted.errors_ / fitted.hits_.clip(1)
    for label, values in measures.items():
        page.get_by_test_id("layer").select_option(label=label)
        assert_follows(values[filled])
    page.get_by_test_id("layer").select_option(label="price")
    assert_follows(by_unit["price"].to_numpy())
    expect(page.get_by_test_id("legend")).to_contain_text(f"{by_unit['price'].max():.3g}")
    page.get_by_test_id("layer").select_option(label="shop")
    assert set(main_colors(page)) == set(PALETTE["levels"][:2])
    page.get_by_test_id("level").select_option(label="Share of depot")
    assert_follows(by_unit["shop"].to_numpy())
    expect(page.get_by_test_id("legend")).to_contain_text("100%")


def test_deductors_scale_runs_from_blue_to_red_on_the_map_and_the_wall(page):
    page.get_by_role("button", name="Names").click()
    page.get_by_test_id("plane-name").filter(has_text="price").click()
    page.get_by_test_id("scale").select_option(label="Blue to red")
    plane = page.get_by_test_id("plane").filter(has_text="price").get_by_test_id("plane-map")
    for colors in main_colors(page), unit_colors(page, plane, segmenter().map_.geometry_):
        assert {PALETTE["deductor"][0], PALETTE["deductor"][-1]} <= set(colors)


def test_borders_names_edges_and_sizes_lie_over_any_layer(page):
    fitted, view = segmenter(), page.get_by_test_id("main-map")
    page.get_by_test_id("layer").select_option("u")
    expected = Tiling.of(fitted.map_.geometry_).borders(fitted.partition_.units)
    assert count_lines(view.get_by_test_id("border-lines")) == len(expected)
    expect(view.locator("circle")).to_have_count(3)
    for name in "Borders", "Names":
        page.get_by_role("button", name=name).click()
    expect(view.locator("path, circle")).to_have_count(0)

    page.get_by_test_id("sized").click()
    off_center = main_spots(page)[[fitted.hits_.argmax(), fitted.hits_.argmin()]] + [25, 0]
    busiest, idlest = colors_at(page.screenshot(), off_center)
    assert busiest != idlest == "#ffffff"
    page.get_by_test_id("edges").click()
    lines = ElementTree.fromstring(downloaded(page, "map-svg")).find(f".//{SVG}path[@stroke='#7d8592']")
    assert lines.get("d").count("L") == len(fitted.map_.edges_)

    lattice = view.screenshot()
    page.get_by_test_id("layout").get_by_label("Sammon").check()
    assert view.screenshot() != lattice


def test_hovering_and_clicking_a_unit_shows_it_everywhere(page):
    unit = int(segmenter().hits_.argmax())
    rows = customers().filter(segmenter().units_ == unit)
    price = f"{rows['price'].mean():.3g}"
    page.mouse.move(*main_spots(page)[unit])
    expect(page.get_by_test_id("tooltip")).to_contain_text(f"price{price}")
    page.mouse.click(*main_spots(page)[unit])
    plane = page.get_by_test_id("plane").filter(has_text="price")
    expect(plane.get_by_test_id("plane-value")).to_have_text(price)
    assert count_lines(plane.get_by_test_id("cursor")) == count_lines(plane.get_by_test_id("outline")) == 6
    expect(page.get_by_test_id("card").nth(int(segmenter().partition_.units[unit]))).to_contain_class(
        "marked"
    )
    expect(page.get_by_test_id("vector")).to_contain_text(f"price{price}")
    expect(page.get_by_test_id("selected-rows")).to_contain_text(f"{len(rows)} selected rows")


def test_a_lasso_profiles_its_region_as_python_would(page):
    fitted, units = segmenter(), [0, 1, 2, 18, 19, 20, 9, 10]
    drag(page, loop_round(main_spots(page)[units]))
    inside = np.isin(np.arange(54), units)
    rows = customers().with_row_index("row", 1).filter(inside[fitted.units_])
    expect(page.get_by_test_id("selection-name")).to_have_text("8 units")
    expect(page.get_by_test_id("selection-size")).to_contain_text(f"{len(rows)} rows")
    for histogram in fitted.histograms_:
        counts = np.array([histogram.counts[inside].sum(0), histogram.counts[~inside].sum(0)])
        line = page.get_by_test_id("difference").filter(has=page.get_by_text(histogram.label, exact=True))
        expect(line.get_by_test_id("significance")).to_have_text(f"{significance(counts)[0]:.0f}")

    saved = pl.read_csv(io.BytesIO(downloaded(page, "download-rows")))
    assert saved["row"].to_list() == rows["row"].to_list() and saved["price"].equals(rows["price"])
    assert saved["segment"].to_list() == fitted.labels_[rows["row"] - 1].tolist()


def test_a_regions_facts_are_true_of_its_rows(page):
    fitted, checked = segmenter(), 0
    for units in np.reshape(range(54), (6, 9))[::2, :4]:
        drag(page, loop_round(main_spots(page)[units]))
        inside = np.isin(fitted.units_, units)
        for fact in page.get_by_test_id("inspector").get_by_test_id("fact").all_inner_texts():
            name, condition, here, overall = re.match(
                r"(\w+) (.*)\n>?(\d+)% here, (\d+)% overall", fact
            ).groups()
            holds = meets(customers()[name], condition)
            assert (100 * holds[inside].mean(), 100 * holds.mean()) == pytest.approx(
                (int(here), int(overall)), abs=1
            )
            checked += 1
    assert checked >= 6


def meets(column, condition):
    match condition.removeprefix("is ").split():
        case ["=", level]:
            return (column == level).to_numpy()
        case ["under", high]:
            return column.to_numpy() < float(high)
        case [low, "or", "more"]:
            return column.to_numpy() >= float(low)
        case [low, "to", "under", high]:
            return (column.to_numpy() >= float(low)) & (column.to_numpy() < float(high))
    raise AssertionError(f"Unexpected condition: {condition}")


def test_shift_adds_and_takes_away_and_a_plane_takes_a_lasso_too(page):
    points = spots(page.get_by_test_id("plane-map").first, segmenter().map_.geometry_)
    drag(page, loop_round(points[[10, 11, 12]]))
    points = main_spots(page)
    page.keyboard.down("Shift")
    for unit in 30, 11:
        page.mouse.click(*points[unit])
    page.keyboard.up("Shift")
    assert selected_units(page) == [10, 12, 30]
    page.get_by_test_id("clear").click()
    expect(page.get_by_test_id("pick-segment")).to_have_count(3)


def test_the_keyboard_moves_selects_extends_and_clears(page):
    page.get_by_test_id("sized").focus()
    for key in "Tab", "ArrowRight", "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_test_id("selection-name")).to_have_text("Unit 19 (row 2, column 1)")
    expect(page.get_by_test_id("main-map").locator("[aria-live]")).to_contain_text("Unit 19")
    for key in "Shift+ArrowRight", "Shift+ArrowRight":
        page.keyboard.press(key)
    expect(page.get_by_test_id("selection-name")).to_have_text("3 units")
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("selection-name")).to_have_count(0)


def test_zooming_and_panning_keep_the_pointer_on_its_unit(page):
    tooltip = page.get_by_test_id("tooltip")

    def assert_unit_at(unzoomed, unit):
        page.mouse.move(*main_spots(page)[unzoomed] + 1)
        expect(tooltip).to_contain_text(f"Unit {unit} ")

    page.mouse.move(*main_spots(page)[22])
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    settle(page)
    assert_unit_at(22, 22)
    assert_unit_at(24, 23)
    page.get_by_test_id("pan").click()
    drag(page, main_spots(page)[[22, 24]])
    assert_unit_at(24, 22)
    expect(page.get_by_test_id("selection-name")).to_have_count(0)
    page.get_by_test_id("zoom-reset").click()
    assert_unit_at(24, 24)
    page.get_by_test_id("zoom-in").click()
    assert_unit_at(18, 20)


def test_a_click_on_an_empty_cell_or_outside_the_map_breaks_nothing(page):
    empty = int(segmenter().hits_.argmin())
    page.mouse.click(*main_spots(page)[empty])
    expect(page.get_by_test_id("selection-size")).to_have_text("No rows")
    page.get_by_test_id("stand-in").click()
    expect(page.get_by_test_id("selection-size")).to_contain_text("of all")
    box = page.get_by_test_id("main-map").bounding_box()
    page.mouse.click(box["x"] + 2, box["y"] + 2)
    expect(page.get_by_test_id("selection-size")).to_have_count(0)
    expect(page.get_by_test_id("tooltip")).to_be_hidden()


def test_a_map_that_has_seen_no_rows_shows_its_vectors_and_its_constant(browse):
    som = SOM.from_codebook([[1e8, 42.5], [1e8 + 1, 42.5]], shape=2)
    page = browse(map_page(som))
    page.mouse.click(*spots(page.get_by_test_id("main-map"), som.geometry_)[1])
    expect(page.get_by_test_id("vector")).to_have_text("x0100,000,001x142.5")
    expect(page.get_by_test_id("plane").last.locator(".chart")).to_have_text("42.5")


def test_a_segment_across_a_seam_is_one_piece(browse):
    fitted = Segmenter(3, map=SOM(shape=(6, 9), wrap="torus"), describe=["kind"]).fit(customers())
    ends = fitted.partition_.units[fitted.map_.edges_]
    seam = np.linalg.norm(np.subtract(*fitted.map_.positions_[fitted.map_.edges_.T]), axis=1) > 1.5
    assert (ends[seam, 0] == ends[seam, 1]).any()
    page = browse(segmenter_page(fitted))
    borders = page.get_by_test_id("main-map").get_by_test_id("border-lines")
    assert count_lines(borders) == 2 * (ends[:, 0] != ends[:, 1]).sum()


def test_a_neural_gas_is_drawn_with_its_edges_and_can_be_questioned(browse):
    X = np.random.default_rng(0).normal(size=(300, 3))
    gas = GrowingNeuralGas(max_units=20).fit(X)
    page = browse(map_page(gas, X))
    expect(page.get_by_test_id("edges")).to_have_attribute("aria-pressed", "true")
    page.mouse.click(*spots(page.get_by_test_id("main-map"), gas.geometry_)[7])
    expect(page.get_by_test_id("selection-name")).to_have_text("Unit 7")
    expect(page.get_by_test_id("selection-size")).to_contain_text(f"{gas.hits_[7]:.0f} rows")


def test_a_map_of_ten_thousand_units_can_be_lassoed(browse):
    som = SOM.from_codebook(np.arange(10_000.0)[:, None], shape=(100, 100), lattice="rect")
    page = browse(map_page(som))
    points = spots(page.get_by_test_id("main-map"), som.geometry_)
    middle = (points[101] - points[0]) / 2
    drag(page, [points[corner] + middle for corner in (1010, 1030, 2030, 2010)])
    expect(page.get_by_test_id("selection-name")).to_have_text("200 units")
    expect(page.get_by_test_id("vector")).to_contain_text("1571")


def test_each_unit_has_a_chart_of_its_own_values_and_the_view_outlasts_a_reload(browse):
    som = SOM.from_codebook([[0, 0, 0, 9], [5, 0, 0, 0], [5, 2, 1, 0]], shape=3)
    page = browse(map_page(som))
    page.get_by_test_id("glyphs").select_option(label="Stars")
    page.reload()
    settle(page)
    points = spots(page.get_by_test_id("main-map"), som.geometry_)
    quarters = 0.2 * (points[1, 0] - points[0, 0]) * np.array([[1, -1], [1, 1], [-1, 1], [-1, -1]])
    shown = np.reshape(colors_at(page.screenshot(), (points[:, None] + quarters).reshape(-1, 2)), (3, 4))
    assert (shown == np.where(som.codebook_ > 0, PALETTE["segments"][:4], "#ffffff")).all()


def test_the_full_u_matrix_marks_the_edge_and_the_tree_has_one_edge_fewer_than_units(browse):
    som = SOM.from_codebook([[0.0], [0.0], [9.0], [9.0]], shape=4, lattice="rect")
    page = browse(map_page(som))
    page.get_by_test_id("layer").select_option(label="Full U-matrix")
    points = spots(page.get_by_test_id("main-map"), som.geometry_)
    assert colors_at(page.screenshot(), (points[1:] + points[:-1]) / 2) == [LOWEST, HIGHEST, LOWEST]
    page.get_by_test_id("layout").get_by_label("Tree").check()
    lines = ElementTree.fromstring(downloaded(page, "map-svg")).find(f".//{SVG}path[@stroke='#7d8592']")
    assert lines.get("d").count("L") == 3
