import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from table_samples import as_text, customers

from somscape import read_table
from somscape.tables import MISSING, UNSEEN, Role, Settings, as_table, choose_roles

RNG = np.random.default_rng(0)
N = 2_000
AMOUNTS = RNG.normal(50, 10, N).round(1).tolist()


def column_of(cells, name="x", **options):
    typed = pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
    return as_table(typed.to_frame(), Settings(**options)).column(name)


KINDS = {
    "counts": ("x", RNG.poisson(2, N), "number", "form"),
    "ratings": ("x", RNG.integers(1, 6, N), "number", "form"),
    "speed limits": (
        "x",
        RNG.choice([20, 30, 40, 60, 70], N, p=[0.2, 0.5, 0.02, 0.2, 0.08]),
        "number",
        "form",
    ),
    "different integers": ("x", RNG.permutation(90_000)[:N], "number", "form"),
    "jagged codes": ("x", RNG.choice(5, N, p=[0.4, 0.02, 0.3, 0.03, 0.25]), "category", "form"),
    "grouped codes": (
        "x",
        RNG.choice([*range(201, 210), *range(301, 312), *range(401, 415)], N),
        "category",
        "form",
    ),
    "named codes": ("Region", RNG.integers(1, 4, N), "category", "form"),
    "padded codes": ("x", RNG.choice(["01", "02", "10"], N), "category", "form"),
    "an open end": ("x", RNG.choice(["0", "1", "2", "3+"], N, p=[0.5, 0.3, 0.19, 0.01]), "category", "form"),
    "a scale": ("x", RNG.choice(["High", "Low", "Medium"], N), "ordered", "form"),
    "row numbers": ("x", range(N), "identifier", "ignore"),
    "named keys": ("CustomerID", RNG.integers(500, size=N), "identifier", "ignore"),
    "long keys": ("x", [f"9{n:018d}" for n in range(N)], "identifier", "ignore"),
    "postcodes": ("x", [f"EH{n}" for n in RNG.integers(400, size=N)], "identifier", "ignore"),
    "prose": ("x", [f"it was the {n}th of many" for n in range(N)], "text", "ignore"),
    "constant": ("x", ["a"] * N, "category", "ignore"),
    "empty": ("x", ["", "NA", None], "empty", "ignore"),
    "moments": ("x", ["3/25/2020 6:30 PM", "3/26/2020 12:05 AM"], "date", "describe"),
    "months": ("x", ["2020-01", "Feb 2020"], "date", "describe"),
    "compact dates": ("order_date", [20200131, 20200201], "date", "describe"),
    "day numbers": ("Date", [45322, 45323], "date", "describe"),
    "versions": ("x", ["1.2.3", "1.2.4"] * 9, "category", "form"),
    "times": ("x", ["18.00.00", "06:30"], "number", "describe"),
    "hours": ("hour", RNG.integers(24, size=N), "number", "describe"),
    "hours worked": ("hours_per_week", RNG.integers(60, size=N), "number", "form"),
    "heart rate": ("HR", RNG.integers(15, 25, N), "number", "form"),
    "weekdays": ("x", RNG.choice(["Mon", "Tue", "Wed", "Thu"], N), "category", "describe"),
    "coordinates": ("easting", RNG.uniform(310_000, 330_000, N), "number", "describe"),
}


@pytest.mark.parametrize("case", KINDS)
def test_kinds_and_default_roles(case):
    name, cells, kind, role = KINDS[case]
    column = column_of(cells, name)
    assert (column.kind, column.role.use) == (kind, role)


def test_a_guess_says_why_and_can_be_corrected():
    codes = KINDS["jagged codes"][1]
    assert "--numeric" in column_of(codes).why.remedy
    assert column_of(codes, kinds={"x": "number"}).kind == "number"
    assert column_of(["007", "8"], kinds={"x": "number"}).low == 7
    assert column_of([10, 2.0, "2"], kinds={"x": "category"}).levels == ["2", "10"]
    assert column_of([45322], kinds={"x": "date"}).summary == "2024-01-31 to 2024-01-31"


def test_levels_ignore_case_and_spaces_and_none_is_real():
    column = column_of(["Red", "Red", " red", "RED  ", "None", "", "N/A", "dark\u00a0 blue"])
    assert (column.levels, column.counts, column.missing) == (["dark blue", "None", "Red"], [1, 1, 4], 2)


def test_markers_that_the_other_levels_show_to_be_real():
    assert column_of(["NA", "EU", "APAC"]).missing == column_of(["+", "-"]).missing == 0


def test_an_empty_list_of_missing_codes_keeps_markers():
    assert column_of(["NA", "b", ""], missing={"x": []}).levels == ["b", "NA"]


def test_a_few_words_among_numbers_are_missing_and_reported():
    table = as_table(pl.DataFrame({"x": [*map(str, AMOUNTS), "about 5", "None", "#DIV/0!"]}))
    assert (table.column("x").kind, table.column("x").missing, table.unreadable) == ("number", 3, {"x": 1})
    assert table.notes[0].examples == ("about 5",) and "about" not in table.notes[0]


def test_mixed_units_are_reported():
    assert "units differ" in as_table(pl.DataFrame({"x": ["12%", "0.12"]})).notes[0]
    assert as_table(pl.DataFrame({"x": ["12%", "0"], "y": ["$1", "2"]})).notes == []


def test_integers_too_long_for_a_float_keep_every_digit():
    keys = pl.DataFrame({"x": [2**62 + n for n in range(30)]})
    assert as_table(keys).column("x").kind == "identifier" and as_table(keys).to_frame().equals(keys)


def test_missing_codes_are_far_or_declared():
    assert column_of([*AMOUNTS, *[-200] * 9]).missing == 9
    assert column_of([*AMOUNTS, *[9999] * 9]).missing_codes == ["9999"]
    assert column_of([*AMOUNTS, *[-200] * 9], missing={"x": []}).low == -200
    assert column_of([*range(24), -1] * 9).missing == 0
    assert column_of([*range(24), -1] * 9, missing={"*": [-1]}).missing == 9
    assert column_of([*AMOUNTS, 50], missing={"x": ["50,0"]}).missing == AMOUNTS.count(50) + 1
    assert column_of(["a", "b", "Unset"], missing={"x": ["unset"]}).levels == ["a", "b"]


def test_infinite_cells_are_missing_in_a_file_and_refused_in_memory(opened):
    table = opened("a,b\n1,inf\n2,3\n")
    assert table.column("b").missing == 1 and "b: read 1 infinite value" in table.notes[0]
    with pytest.raises(ValueError, match="'x1' has an infinite value in row 1"):
        as_table(np.array([[1, 2], [3, np.inf]]))


def test_orders():
    assert column_of(["b", "A"], orders={"x": ["b", "c", "a"]}).counts == [1, 0, 1]
    with pytest.raises(ValueError, match="leaves out 'z'"):
        column_of(["b", "z"], orders={"x": ["b"]})
    with pytest.raises(ValueError, match="list its order"):
        column_of(["b", "z"], kinds={"x": "ordered"})


def test_times_and_zones():
    table = as_table(
        pl.DataFrame({"at": ["2020-01-01T01:00+01:00", "1 Jan 2020 12:00 AM"], "t": ["6:30 pm", "0:15"]})
    )
    assert table.values("at").tolist() == [1577836800] * 2 and table.values("t").tolist() == [18.5, 0.25]


def test_the_columns_of_an_array_are_always_numbers():
    X = np.c_[np.arange(N), KINDS["jagged codes"][1], np.r_[AMOUNTS[:-9], [-999] * 9]]
    assert [(column.kind, column.missing) for column in as_table(X).columns] == [("number", 0)] * 3


def test_pandas_types():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], "Int64"),
            "mixed": [1.5, "2,5", None],
            "flag": [True, False, True],
            "code": pd.Categorical([3, 1, None]),
            "size": pd.Categorical(["b", "a", "b"], ["b", "a"], ordered=True),
            "at": pd.to_datetime(["2020-01-01", None, "2020-01-03"]).tz_localize("UTC"),
            "took": pd.to_timedelta([1, 2, 3], "min"),
        }
    )
    before, table = frame.copy(), as_table(frame)
    assert [c.kind for c in table.columns] == [
        "number",
        "number",
        "category",
        "category",
        "ordered",
        "date",
        "number",
    ]
    assert table.values("size").tolist() == [0, 1, 0] and table.values("code").tolist() == [1, 0, MISSING]
    assert table.values("mixed")[:2].tolist() == [1.5, 2.5] and frame.equals(before)


def test_a_frame_from_read_table_is_typed_as_its_file_was(saved):
    columns = {
        case.replace(" ", "_") if name == "x" else name: np.resize(list(cells), N)
        for case, (name, cells, _, _) in KINDS.items()
        if case != "empty"
    }
    path = saved(as_text(pl.DataFrame(columns)))
    direct, again = as_table(path), as_table(read_table(path))
    assert [(c.name, c.kind, c.role, c.levels) for c in again.columns] == [
        (c.name, c.kind, c.role, c.levels) for c in direct.columns
    ]


def test_roles():
    table = as_table(customers())
    assert choose_roles(table) == dict.fromkeys(["city", "spent", "income", "member"], Role.INPUT) | {
        "joined": Role.CONTEXT,
        "code": Role.LEFT_OUT,
    }
    chosen = choose_roles(table, Settings(columns=["joined"], describe=["spent"]))
    assert chosen.profiled() == {"joined": Role.INPUT, "spent": Role.OUTCOME}
    assert choose_roles(as_table(pl.DataFrame({"lat": AMOUNTS, "lon": AMOUNTS}))).form == ["lat", "lon"]
    with pytest.raises(ValueError, match="Did you mean 'income'"):
        as_table(customers(), Settings(ignore=["Incom"]))
    with pytest.raises(ValueError, match="read as an identifier"):
        choose_roles(table, Settings(columns=["code"]))


class TestReadingLikeAnEarlierTable:
    def test_kinds_levels_and_codes_are_kept(self, opened):
        rows = "".join(f"{i},0{i % 3},{x}\n" for i, x in enumerate([*AMOUNTS, -200, -200, -200]))
        like = opened("id,kind,size\n" + rows).reading
        table = opened("Size,KIND,more\n-200,2,a\n7,9,b\n8,,c\n", like)
        assert table.values("kind").tolist() == [2, UNSEEN, MISSING] and table.unseen == {"kind": 1}
        assert np.isnan(table.values("size")).tolist() == [True, False, False]

    def test_an_ambiguous_file_is_read_as_the_first_was(self, opened):
        like = opened("day;size\n12/31/2020;1,5\n").reading
        table = opened("day;size\n01/02/2021;1,234\n", like)
        assert table.to_frame().row(0) == (datetime.date(2021, 1, 2), 1.234)

    def test_a_file_that_was_plainly_saved_otherwise(self, opened):
        like = opened("a;b\n1,5;2,5\n").reading
        assert opened("a,b\n1.234,2.5\n", like).to_frame().row(0) == (1.234, 2.5)
        assert opened("a;b\n1.234;2.5\n", like).to_frame().row(0) == (1.234, 2.5)

    def test_one_row_with_or_without_a_header(self, opened):
        like = opened("u,p\nv,q\n" * 5).reading
        assert opened("v,p\n", like).values("column_1") == [1]
        like = opened("name,2020\nu,1\nv,2\n", header=1).reading
        assert opened("name,2020\nv,5\n", like).values("2020") == [5]

    def test_an_array_is_matched_by_place(self):
        like = as_table(pl.DataFrame({"a": [1.5, 2], "b": [3.5, 4]})).reading
        assert as_table(np.array([[5, 6]]), like=like).values("b") == [6]
        with pytest.raises(ValueError, match="3 unnamed columns"):
            as_table(np.ones((1, 3)), like=like)

    def test_what_does_not_fit_is_refused(self, opened):
        like = opened("a,b\n1.5,2\n3,4\n").reading
        with pytest.raises(ValueError, match="lacks columns that the model needs: 'b'"):
            opened("a,c\n1,2\n", like)
        with pytest.raises(ValueError, match="'b' should hold numbers"):
            opened("a,b\n1,x\n2,y\n", like)
        assert opened("a,c\n1,2\n", like.only(["a"])).names == ["a"]


def test_a_code_that_several_columns_plainly_use_is_missing_wherever_it_is_the_only_negative():
    frame = pl.DataFrame(
        {
            "east": [*range(5000, 5069, 3), -1],
            "north": [*range(9000, 9069, 3), -1],
            "age": [*range(0, 69, 3), -1],
            "town": ["Brno", "Zlin", "-1"] * 8,
            "change": [-2, -1, 0, 1] * 6,
            "sign": [-1, 1] * 12,
        }
    )
    table = as_table(frame)
    assert [column.missing for column in table.columns] == [1, 1, 1, 8, 0, 0]
    assert "'age', 'town' (11 cells)" in table.notes[0]
    assert as_table(frame, Settings(missing={"age": []})).column("age").missing == 0
    assert as_table(frame.drop("north")).column("age").missing == 0
    assert as_table(frame, like=table.reading).column("town").missing == 8


def test_levels_with_the_same_label_can_still_be_told_apart():
    column = column_of([3, 5, 6] * 9, codes={"x": {3: "car", 5: "lorry", 6: "lorry"}})
    assert column.level_labels == ["car", "lorry (5)", "lorry (6)"]
