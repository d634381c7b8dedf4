import polars as pl
import pytest
from table_samples import customers

from somscape.tables import Settings, as_table, choose_roles

FRAME = customers().with_columns(
    pl.Series("p6", [1, 2, 2, 3] * 15),
    pl.Series('odd "name"\x1b.x', ["low", "high\n#", "medium"] * 20),
    pl.Series("gauge", [*range(30), *range(27), -999, -999, -999]),
)


def test_written_settings_repeat_the_run(saved):
    given = Settings(
        describe=["income"],
        kinds={"p6": "category"},
        codes={"p6": {2: "parked vehicle"}},
        labels={"spent": "Spent (€)"},
        weights={"spent": 2},
        orders={"member": ["yes", "no"]},
        segment_names={0: "Commuters"},
        map={"segments": 4, "som": {"shape": [3, 4]}},
        separator="tab",
    )
    table = as_table(FRAME, given)
    text = given.to_toml(table)
    read = Settings.read(saved(text, "settings.toml"))
    again = as_table(FRAME, read)
    assert again.column("p6").level_labels == ["1", "parked vehicle", "3"] and 'codes.1 = ""' in text
    assert [(c.kind, c.label, c.levels, c.missing) for c in again.columns] == [
        (c.kind, c.label, c.levels, c.missing) for c in table.columns
    ]
    assert choose_roles(again, read) == choose_roles(table, given)
    assert (read.map, read.segment_names, read.weights, read.separator) == (
        given.map,
        {0: "Commuters"},
        {"spent": 2},
        "\t",
    )


def test_editing_one_line_is_enough(saved):
    text = Settings().to_toml(as_table(FRAME))
    edited = text.replace('kind = "ordered"', 'kind = "category"').replace(
        'missing = ["-999"]', "missing = []"
    )
    assert as_table(FRAME, Settings.read(saved("\ufeff" + edited))).column("gauge").low == -999


def test_columns_that_preparation_makes_are_kept(saved):
    given = Settings(columns=["total"], labels={"total": "Total"}, prepare={"aggregate": {"by": "city"}})
    read = Settings.read(saved(given.to_toml(as_table(FRAME, given))))
    assert (read.columns, read.labels["total"], read.prepare) == (["total"], "Total", given.prepare)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[columns.a]\nkind = number", r"settings\.toml: .*line 2"),
        ('[columns.a]\nkind = "catgory"', "Did you mean 'category'"),
        ("[columns.a]\nwieght = 2", "In column 'a': .*Did you mean 'weight'"),
        ('[columns.a]\nweight = "2"', "must be a number"),
        ("[columns.a]\nweight = nan", "weight of 'a'"),
        ("[columns.a]\ncodes.1 = 2", "must be text"),
        ("[colums.a]", "Did you mean 'columns'"),
        ('[segment_names]\nfirst = "A"', "segment's number"),
        ('[file]\ndates = "dmy"', "day-first"),
    ],
)
def test_mistakes_are_named(saved, text, message):
    with pytest.raises(ValueError, match=message):
        Settings.read(saved(text, "settings.toml"))
