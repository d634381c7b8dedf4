"""A table with known segments, and ways to look at a page as its reader does."""

import io
import json
import re
from functools import cache

import numpy as np
import polars as pl
from browsing import settle
from PIL import Image

from somscape import SOM, Segmenter
from somscape.explorer import Tiling
from somscape.reports import segmenter_page

SIZES = {"bulk": 300, "daily": 200, "luxury": 100}


@cache
def customers():
    """Three far groups, with an identifier, free text, a date, an outcome, missing cells and one odd row."""
    rng = np.random.default_rng(0)
    kind = np.repeat(list(SIZES), list(SIZES.values()))
    group = np.repeat([0, 1, 2], list(SIZES.values()))
    items = np.array([40.0, 5, 5])[group] + rng.normal(size=600)
    price = (np.array([10.0, 10, 90])[group] + rng.normal(size=600)).round(2)
    visits = np.array([2.0, 20, 2])[group] + rng.normal(size=600)
    items[17], price[17], visits[30:40] = 75, 50, np.nan
    return pl.DataFrame(
        {
            "customer_id": [f"SECRET-{i:05}" for i in range(600)],
            "remark": [
                f"Rang about private matter number {i * 7919}, and will call again" for i in range(600)
            ],
            "items": items.round(2),
            "price": price,
            "visits": pl.Series(visits.round(2), nan_to_null=True),
            "shop": np.where(rng.random(600) < np.array([0.9, 0.1, 0.5])[group], "depot", "corner"),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 366, 600),
            "kind": kind,
        }
    )


@cache
def segmenter():
    return Segmenter(3, map=SOM(shape=(6, 9)), describe=["kind"]).fit(customers())


@cache
def report():
    return segmenter_page(segmenter(), title="Customers")


def payload_of(html):
    return json.loads(re.search(r'id="payload">(.*?)</script>', html, re.DOTALL)[1])


def spots(view, geometry):
    """Where each unit's center is in the window, given that the map is drawn as large as fits."""
    view.scroll_into_view_if_needed()
    tiling, box = Tiling.of(geometry), view.bounding_box()
    size, low, high = np.array([box["width"], box["height"]]), tiling.corners.min(0), tiling.corners.max(0)
    scale = ((size - 4) / (high - low)).min() * np.array([1, -1 if tiling.free else 1])
    return (geometry.positions - (low + high) / 2) * scale + size / 2 + [box["x"], box["y"]]


def colors_at(image, points):
    pixels = np.asarray(Image.open(io.BytesIO(image)).convert("RGB"))
    return [f"#{bytes(pixels[round(y), round(x)]).hex()}" for x, y in points]


def unit_colors(page, view, geometry):
    points = spots(view, geometry)
    settle(page)
    return colors_at(page.screenshot(), points)


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def loop_round(points):
    (left, top), (right, bottom) = points.min(0) - 6, points.max(0) + 6
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def count_lines(layer):
    """The straight lines in an overlay's path."""
    paths = layer.locator("path")
    return paths.last.get_attribute("d").count("L") if paths.count() else 0


def rename(page, number, name, key="Enter"):
    page.get_by_test_id("rename").nth(number).click()
    page.get_by_test_id("name-input").fill(name)
    page.keyboard.press(key)
