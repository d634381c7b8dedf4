"""A clean table, and ways to save it."""

import csv
import datetime
import io

import numpy as np
import polars as pl


def customers(n=60, seed=1):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "code": [f"{i:06d}" for i in range(n)],
            "joined": [
                datetime.date(2021, 1, 1) + datetime.timedelta(int(d)) for d in rng.integers(700, size=n)
            ],
            "city": rng.choice(["Plzeň", "Žďár nad Sázavou", "Ústí, sever"], n),
            "spent": rng.normal(1500, 1200, n).round(2),
            "income": rng.integers(100, 90_000, n),
            "member": rng.choice(["yes", "no"], n),
        }
    )


def as_text(frame, separator=",", quoting=csv.QUOTE_MINIMAL, **spellings):
    """The frame as delimited text. A keyword gives the function that spells that column's cells."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(frame.columns)
    for row in frame.iter_rows(named=True):
        writer.writerow(
            spellings.get(name, str)(cell) if cell is not None else "" for name, cell in row.items()
        )
    return text.getvalue()
