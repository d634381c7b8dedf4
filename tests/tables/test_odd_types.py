"""The rarer types of frames and Parquet files, and the other things that users pass as a table."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from pyarrow import parquet
from table_samples import customers

from somscape import read_table
from somscape.tables import as_table

MOMENT = datetime.datetime(2020, 1, 1, 10)
ARROW = {
    "offset": (pa.array([MOMENT, None], pa.timestamp("us", "+05:30")), MOMENT),
    "offset in the west": (pa.array([MOMENT, None], pa.timestamp("ns", "-03:30")), MOMENT),
    "wide decimal": (pa.array([Decimal("1.234"), None], pa.decimal256(50, 3)), 1.234),
    "text as bytes": (pa.array(["é".encode(), None]), "é"),
    "bytes": (pa.array([b"\xff\x00", None]), "ff00"),
    "json": (pa.array(["{}", None], pa.json_()), "{}"),
    "month": (pa.array(pd.PeriodIndex(["2020-03", None], freq="M").array), datetime.date(2020, 3, 1)),
}
PANDAS = {
    "month": (pd.PeriodIndex(["2020-03", None], freq="M"), datetime.date(2020, 3, 1)),
    "interval": (pd.IntervalIndex.from_tuples([(0, 1), None]), "(0.0, 1.0]"),
    "list": ([["a"], None], "['a']"),
    "dict": ([{"a": 1}, None], "{'a': 1}"),
    "half an emoji": (pd.Series(["a\ud83d", None], dtype=object), "a\ufffd"),
    "big-endian": (np.array([1.5, np.nan], ">f8"), 1.5),
    "long double": (np.array([1.5, np.nan], np.longdouble), 1.5),
}


@pytest.mark.parametrize("name", ARROW)
def test_arrow_and_parquet(tmp_path, monkeypatch, name):
    monkeypatch.setenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "")
    monkeypatch.delenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR")
    column, first = ARROW[name]
    table = pa.table({"x": [1.5, 2.5], "y": column})
    parquet.write_table(table, tmp_path / "rows")
    for source in (table, tmp_path / "rows"):
        assert read_table(source)["y"].to_list() == [first, None]


@pytest.mark.parametrize("name", PANDAS)
def test_pandas(name):
    column, first = PANDAS[name]
    assert read_table(pd.DataFrame({"x": [1.5, 2.5], "y": column}))["y"].to_list() == [first, None]


def test_quarters_in_parquet(tmp_path):
    pd.DataFrame({"q": pd.PeriodIndex(["1969Q4", "2020Q1"], freq="Q")}).to_parquet(tmp_path / "rows")
    assert as_table(tmp_path / "rows").text("q").to_list() == ["1969Q4", "2020Q1"]


def test_dicts_and_lists_of_frames():
    clean = customers()
    for X in (clean.to_dict(as_series=False), clean.to_dicts(), [clean[:9], clean[9:].to_pandas()]):
        assert_frame_equal(as_table(X).to_frame(), clean)
    mixed = {"x": [1, 2.5, None], 2: np.ma.masked_equal([1.5, -9, 3], -9)}
    assert_frame_equal(
        read_table(mixed), pl.DataFrame({"x": [1, 2.5, None], "2": [1.5, None, 3]}, strict=False)
    )


@pytest.mark.parametrize(
    ("X", "advice"),
    [
        ({"a": 1, "b": 2}, "list of dicts"),
        ({"a": [1], "b": [1, 2]}, "one length"),
        ([np.ones((2, 3)), np.ones((4, 3))], "numpy.vstack"),
        ([np.ones(2), np.ones(3)], "rows of one length"),
        (None, "Pass a data frame"),
        (b"a,b", "Pass a data frame"),
    ],
)
def test_other_things_get_advice(X, advice):
    with pytest.raises(ValueError, match=advice):
        as_table(X)
