"""One random table, saved in many ways. SOMSCAPE_FUZZ=500 makes these a fuzzing run."""

import csv
import datetime
import io
import os
import random

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal
from table_samples import as_text

from somscape import Segmenter, read_table
from somscape.tables import as_table, write_rows

N_SEEDS = int(os.environ.get("SOMSCAPE_FUZZ", 3))
TOWNS = {
    "cp1250": ["Plzeň", "Žďár nad Sázavou", "Ústí, sever", "Třebíč"],
    "cp1251": ["Москва", "Тверь; юг", "Нижний Новгород", "Омск"],
    "cp1252": ["São Paulo", "München", "Besançon, est", "Málaga"],
}
ODD_CELLS = [*"a ,;\t|'\"\n\\é東0.", "\r\n", '""', "007", "NA", "1,5", "%", "#", "😀"]


def random_table(r, towns):
    """Three groups of rows, with numbers, dates, levels, codes and missing cells."""
    groups = [r.randrange(3) for _ in range(r.randrange(40, 90))]
    makers = {
        "paid": lambda group: round(r.gauss(900 * group, 90), 2),
        "visits": lambda group: r.randrange(20) + 150 * group,
        "town": lambda group: r.choice(towns[group : group + 2]),
        "day": lambda group: datetime.date(2021, 1, 1) + datetime.timedelta(r.randrange(700)),
        "post": lambda group: f"00{r.randrange(3)}{group}",
        "remark": lambda group: r.choice(['said "no"', "it's fine", "a|b", "late"]),
    }
    names = r.sample(list(makers), len(makers))
    missing = r.choice([0, 0.1])
    return pl.DataFrame(
        {n: [None if n != "paid" and r.random() < missing else makers[n](g) for g in groups] for n in names}
    )


def ways_to_save(frame, r, code_page):
    for separator in ",;\t|":
        comma = {"paid": lambda x: str(x).replace(".", ",")} if separator == ";" else {}
        text = as_text(frame, separator, r.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), **comma)
        encoding = r.choice(["utf-8", "utf-8-sig", "utf-16", code_page, code_page])
        yield (
            f"{separator!r} in {encoding}",
            text.replace("\n", r.choice(["\n", "\r\n", "\r"])).encode(encoding),
        )
    with xlsxwriter.Workbook(sheet := io.BytesIO()) as book:
        frame.write_excel(book)
    yield "workbook", sheet.getvalue()
    frame.write_parquet(parquet := io.BytesIO())
    yield "Parquet", parquet.getvalue()
    yield "JSON Lines", frame.write_ndjson().encode()


@pytest.mark.parametrize("seed", range(N_SEEDS))
def test_every_way_of_saving_gives_the_same_table_and_segments(seed):
    r = random.Random(seed)
    code_page = list(TOWNS)[seed % len(TOWNS)]
    frame = random_table(r, TOWNS[code_page])
    labels = Segmenter(3).fit(frame).labels_.tolist() if seed == 0 else None
    for name, content in ways_to_save(frame, r, code_page):
        assert read_table(io.BytesIO(content)).equals(frame), name
        assert labels is None or Segmenter(3).fit(io.BytesIO(content)).labels_.tolist() == labels, name


@pytest.mark.parametrize("seed", range(N_SEEDS))
def test_every_cell_is_written_out_as_it_was_read(seed, tmp_path, streamed):
    r = random.Random(seed)
    cells = ["x" + "".join(r.choices(ODD_CELLS, k=r.randrange(9))) for _ in range(r.choice([9, 6_000]))]
    frame = pl.DataFrame({"n": [f"{n % 97}.50" for n in range(len(cells))], "a": cells, "b": cells[::-1]})
    text = io.StringIO()
    csv.writer(text, delimiter=r.choice(",;\t|")).writerows([frame.columns, *frame.rows()])
    write_rows(as_table(io.BytesIO(text.getvalue().encode())), tmp_path / "rows.csv", lambda rows: {})
    assert_frame_equal(pl.read_csv(tmp_path / "rows.csv", infer_schema=False), frame)
