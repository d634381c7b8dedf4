"""Seeded properties of header finding and typing. SOMSCAPE_FUZZ=5000 makes them a fuzzing run."""

import datetime
import os
import random

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from table_samples import as_text, customers

from somscape.tables import Encoding, Settings, as_table, choose_roles, write_rows

SEEDS = range(int(os.environ.get("SOMSCAPE_FUZZ", 40)))
OURS = ("table.csv", "Column", "Row", "Line")
PIECES = [
    *",;\t| \n\r\"'-+.:/#%$()=\0é",
    *(
        "1",
        "0",
        "007",
        "1,234",
        "1.5",
        "1e400",
        "9" * 30,
        "-999",
        "nan",
        "inf",
        "NA",
        "x",
        "Total",
        "low",
        "high",
    ),
    *(
        "01/02/2020",
        "31.12.99",
        "2020-02-30",
        "9999-12-31",
        "12:30",
        "24:00",
        "\n\n",
        "date",
        "id",
        '{"a":',
        "@relation",
    ),
]
MAKERS = [
    lambda r: round(r.gauss(0, 50), 2),
    lambda r: r.randrange(100, 900),
    lambda r: r.choice(["north", "south, far", "it's", 'a "b"']),
    lambda r: datetime.date(2020, 1, 1) + datetime.timedelta(r.randrange(900)),
    lambda r: "".join(r.choices("abcdefgh", k=8)),
]


def random_frame(r):
    """A table with at least one column of numbers, gaps, and no wholly empty row."""
    makers, n, gaps = (
        [MAKERS[0], *r.choices(MAKERS, k=r.randrange(1, 7))],
        r.randrange(8, 40),
        r.choice([0, 0.1, 0.3]),
    )
    columns = [
        [None if i and row > 1 and r.random() < gaps else make(r) for row in range(n)]
        for i, make in enumerate(makers)
    ]
    r.shuffle(columns)
    return pl.DataFrame({f"field {chr(97 + i)}": column for i, column in enumerate(columns)})


def dressed(frame, r):
    separator = r.choice(",;\t|")
    comma = {c.name: lambda x: str(x).replace(".", ",") for c in frame if c.dtype == pl.Float64}
    header, *rows = as_text(frame, separator, **(comma if r.random() < 0.4 else {})).splitlines()
    pad = separator * (frame.width - 1) * r.randrange(2)
    above = r.choice(
        [[], ["Quarterly report" + pad], ["Report 2024" + pad, pad], ["Our data", "Do not share", ""]]
    )
    below = r.choice([[], [pad, pad], ["", "Source: the office" + pad]])
    for _ in range(r.randrange(3)):
        rows.insert(r.randrange(len(rows)), "")
    end = separator * r.choice([0, 0, 2])
    return r.choice(["\n", "\r\n"]).join([*above, *(row and row + end for row in [header, *rows]), *below])


def test_dressing_a_table_does_not_change_it(opened):
    for seed in SEEDS:
        r = random.Random(seed)
        frame = random_frame(r)
        try:
            assert_frame_equal(opened(dressed(frame, r)).to_frame(), frame)
        except (AssertionError, ValueError) as error:
            pytest.fail(f"seed {seed}: {error}")


def test_the_order_of_rows_does_not_change_a_columns_type():
    for seed in SEEDS:
        r = random.Random(seed)
        cells = r.choices(
            r.sample(PIECES, 3) + [str(r.choice(MAKERS)(r)) for _ in range(r.choice([0, 3, 40]))], k=300
        )
        outcomes = []
        for order in (cells, sorted(cells)):
            try:
                column = as_table(pl.DataFrame({"x": order})).column("x")
                outcomes.append((column.kind, column.levels, column.missing, column.low, column.high))
            except ValueError:
                outcomes.append("ambiguous")
        assert outcomes[0] == outcomes[1], seed


def test_any_text_gives_a_usable_table_or_a_message(opened, tmp_path):
    clean = as_text(customers(8))
    for seed in SEEDS:
        r = random.Random(seed)
        text = list(clean) if seed % 2 else []
        for _ in range(r.randrange(1, 40)):
            place = r.randint(0, len(text))
            text[place : place + seed % 2 * r.randrange(3)] = [r.choice(PIECES)]
        try:
            use(opened("".join(text)), tmp_path / "rows.csv")
        except ValueError as error:
            assert str(error).endswith((".", "?")) and str(error).startswith(OURS), (seed, error)


def use(table, path):
    assert table.to_frame().shape == (table.n_rows, len(table.columns))
    write_rows(table, path, lambda rows: {"segment": np.zeros(table.n_rows, int)[rows]})
    assert pl.read_csv(path, infer_schema=False).height == table.n_rows
    Settings().to_toml(table)
    features = Encoding.fit(table, choose_roles(table).form).source(table).rows(0, table.n_rows).values
    assert not np.isinf(features).any()
