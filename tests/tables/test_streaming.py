"""A table that is read in many batches and kept on disk is the same table."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from table_samples import as_text, customers

from somscape import Segmenter, load
from somscape.tables import Encoding, open_table, write_rows

pytestmark = pytest.mark.usefixtures("streamed")
CLEAN = customers(3_000)
TEXT = as_text(CLEAN)
HEADER, *LINES = TEXT.splitlines(keepends=True)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(TEXT, id="clean"),
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-8-sig"), id="windows"),
        pytest.param(TEXT.replace("\n", "\r").encode("utf-16"), id="old mac"),
        pytest.param(
            "Title\n\n" + TEXT + "Total,,,1,2,\n" + ",,,,,\n" * 9_000, id="title and a long empty end"
        ),
        pytest.param(TEXT + "\nSummary\ncity,rows,mean\na,1,2\nb,3,4\n", id="a small table below"),
        pytest.param("".join([HEADER, *LINES[:-5], "\n", HEADER, *LINES[-5:]]), id="a short export joined"),
        pytest.param("".join([HEADER, *LINES[:-5], "\n", *LINES[-5:]]), id="a blank line near the end"),
        pytest.param("".join([HEADER, *LINES[:2000], "\n", HEADER, *LINES[2000:]]), id="two exports joined"),
    ],
)
def test_text(opened, content):
    table = opened(content)
    assert len(table.store.bounds) > 5
    assert_frame_equal(table.to_frame(), CLEAN)


def test_cells_with_line_breaks_and_stray_quotes_cross_batches(opened):
    notes = ["a\n" * (i % 300) + "b" if i % 7 else '5" nail' for i in range(1_500)]
    text = "n,note\n" + "".join(f'{i},"{n}"\n' if i % 7 else f"{i},{n}\n" for i, n in enumerate(notes))
    assert opened(text).text("note").to_list() == notes


@pytest.mark.parametrize(
    ("early", "late", "kind", "first"),
    [
        ("", "2.5", "number", np.nan),
        ('"1,234"', '"2,5"', "number", 1.234),
        ('"1,234"', "2.5", "number", 1234),
        ("01/02/1970", "01/31/1970", "date", 86_400),
        ("01/02/1970", "31/01/1970", "date", 31 * 86_400),
        ("7", "007", "category", 1),
        ("7", "seven", "category", 0),
    ],
)
def test_the_last_row_can_change_how_the_first_is_read(opened, early, late, kind, first):
    table = opened("name,x\n" + f"a long enough name,{early}\n" * 4_000 + f"last,{late}\n")
    assert table.column("x").kind == kind
    np.testing.assert_equal(table.values("x")[0], first)


def test_an_accent_far_down_decides_the_encoding(opened, monkeypatch):
    monkeypatch.setattr("somscape.tables.formats.textfile._SAMPLE_BYTES", 1_000)
    text = "n,word\n" + "1,plain\n" * 9_000 + "2,Съешь же ещё этих мягких французских булок\n"
    assert opened(text.encode("cp1251")).text("word")[-1].startswith("Съешь")


def test_rows_in_any_order_from_parquet(tmp_path):
    CLEAN.write_parquet(tmp_path / "rows.parquet", row_group_size=700)
    table, rows = open_table(tmp_path / "rows.parquet"), np.array([2_999, 0, 1_500, 0])
    assert_frame_equal(table.cells(rows), CLEAN[rows])
    assert table.values("spent", rows).tolist() == CLEAN["spent"][rows].to_list()
    assert (
        np.concatenate([table.values("income", span) for span in table.spans()]).tolist()
        == CLEAN["income"].to_list()
    )
    source = Encoding.fit(table, ["city", "spent"]).source(table)
    np.testing.assert_array_equal(source.take(rows).values, source.rows(0, 3_000).values[rows])
    with pytest.raises(ValueError, match="0 to 2999"):
        table.values("spent", np.array([3_000]))


def test_many_different_values_are_not_kept(opened):
    table = opened("name,n\n" + "".join(f"n{i},1\n" for i in range(20_000)))
    assert (table.column("name").kind, table.column("name").levels) == ("identifier", [])


def test_rows_are_written_back_as_typed_and_split(opened, tmp_path):
    parts = tmp_path / "part{}.csv"
    write_rows(
        opened(TEXT),
        tmp_path / "rows.csv",
        lambda rows: {"segment": np.arange(3_000)[rows] % 2},
        split_by="segment",
        split_path=lambda key: parts.with_name(parts.name.format(key)),
    )
    written = pl.read_csv(tmp_path / "rows.csv", infer_schema=False)
    assert_frame_equal(written.drop("segment"), pl.read_csv(TEXT.encode(), infer_schema=False))
    assert_frame_equal(pl.read_csv(tmp_path / "part1.csv", infer_schema=False), written[1::2])


def test_a_file_that_changes_is_refused_and_earlier_results_stay(opened, saved):
    table, earlier = opened(TEXT), saved("earlier", "rows.csv")
    saved(TEXT + LINES[0])
    with pytest.raises(ValueError, match="changed while it was in use"):
        write_rows(table, earlier, lambda rows: {})
    assert earlier.read_text() == "earlier"


def test_a_wide_table_keeps_its_values_in_the_table_and_its_model(opened, tmp_path):
    X = np.random.default_rng(0).normal(size=(45, 600)).round(2)
    table = opened(as_text(pl.DataFrame(X, [f"g{n}" for n in range(600)])))
    np.testing.assert_array_equal(table.to_frame().to_numpy(), X)
    seg = Segmenter(2).fit(table)
    seg.save(tmp_path / "wide.somscape")
    assert_frame_equal(load(tmp_path / "wide.somscape").profiles_, seg.profiles_)
