"""Facts and names are true as they are worded."""

import numpy as np
import polars as pl

from somscape import Segmenter


def two_kinds(**shares):
    """Two far kinds of 1,500 rows, and for each keyword a category whose first level has these shares in them."""
    rng = np.random.default_rng(0)
    kind = np.repeat([0, 1], 1500)
    rank = np.tile(rng.permutation(1500), 2) / 1500
    columns = {
        name: np.where(rank < np.array(pair)[kind], *levels) for name, (pair, levels) in shares.items()
    }
    frame = pl.DataFrame({"size": rng.normal(10 + 20 * kind, 1).round(1), **columns})
    return Segmenter(2, weights={"size": 50}, method="kmeans").fit(frame), frame


def test_a_small_difference_is_no_fact():
    seg, _ = two_kinds(pet=((0.20, 0.12), ("parrot", "nothing")))
    assert [{fact.column for fact in segment.facts} for segment in seg.segments_] == [{"size"}] * 2


def test_a_name_says_mostly_of_what_a_quarter_of_the_rows_are_not():
    seg, _ = two_kinds(sex=((0.76, 0.02), ("female", "male")))
    phrases = {fact.phrase for segment in seg.segments_ for fact in segment.facts if fact.column == "sex"}
    assert phrases == {"mostly female", "male"}


def test_a_range_says_that_its_upper_end_is_left_out():
    frame = pl.DataFrame({"dose": np.repeat([0.5, 10.5, 20.5], 300) + np.tile(np.arange(30), 30) / 10})
    seg = Segmenter(3, method="kmeans").fit(frame)
    fact = seg.segments_[seg.labels_[450]].facts[0]
    low, high = map(float, fact.text.removeprefix("dose is ").split(" to under "))
    assert fact.overall == frame["dose"].is_between(low, high, closed="left").mean()
