import sys

import numpy as np
import pytest
from made_cells import MARKERS, SPILLOVER, fcs_file, flow_file, spillover_text, stains
from numpy.testing import assert_allclose

from somscape.tables import choose_roles, open_table

TRUE, _ = stains()
RAW = TRUE @ SPILLOVER
NAMES = list(MARKERS.values())


def markers(table):
    return np.column_stack([table.values(name) for name in NAMES])


def codes(table):
    return [note.code for note in table.notes]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dtype": ">f4", "version": "3.0", "$SPILLOVER": None, "SPILL": spillover_text()},
        {"dtype": "<f8", "version": "2.0"},
        {"$SPILLOVER": spillover_text(detectors="4567")},
        {"$SPILLOVER": spillover_text(SPILLOVER[::-1, ::-1], list(MARKERS)[::-1])},
        {"transformation": "applied", "APPLY COMPENSATION": "TRUE"},
    ],
)
def test_raw_flow_data_is_compensated_and_transformed(opened, options):
    table = opened(flow_file(RAW, **options))
    assert_allclose(markers(table), np.arcsinh(TRUE / 150), atol=1e-3)
    assert codes(table) == ["compensated", "arcsinh", "no_markers"]
    roles = choose_roles(table)
    assert (roles.form, roles.having("context")) == (NAMES, ["Time", "FSC-A", "SSC-A"])
    assert table.values("Time")[-1] == len(RAW) - 1


@pytest.mark.parametrize(
    ("signals", "keywords", "said"),
    [
        (TRUE, {}, "already_compensated"),
        (TRUE, {f"$P{n}N": f"Comp-{name}" for n, name in enumerate(MARKERS, 4)}, "already_compensated"),
        (TRUE, {"$SPILLOVER": spillover_text(np.eye(4))}, "no_spillover"),
        (TRUE, {"$SPILLOVER": None, "$COMP": spillover_text()}, "no_spillover"),
        (np.arcsinh(TRUE / 150), {}, "already_transformed"),
        (np.column_stack([np.arcsinh(TRUE[:, :3] / 150), TRUE[:, 3]]), {}, "already_transformed"),
    ],
)
def test_nothing_is_done_twice(opened, signals, keywords, said):
    table = opened(flow_file(signals, **keywords))
    assert_allclose(markers(table), np.arcsinh(TRUE / 150), atol=1e-3)
    assert said in codes(table) and "compensated" not in codes(table)


def test_options_win_and_a_model_keeps_them(opened):
    first = opened(flow_file(RAW), cofactor=500, spillover="skip")
    for table in (first, opened(flow_file(RAW), like=first.reading)):
        assert_allclose(markers(table), np.arcsinh(RAW / 500), atol=1e-3)
    forced = opened(flow_file(TRUE), cofactor=0, spillover="apply")
    assert_allclose(markers(forced), TRUE @ np.linalg.inv(SPILLOVER), atol=0.1)


def test_several_files_share_the_first_ones_cofactor(saved):
    table = open_table([saved(flow_file(RAW), "a"), saved(flow_file(RAW, top=2**22), "b")])
    assert_allclose(markers(table)[len(RAW) :], np.arcsinh(TRUE / 150), atol=1e-3)
    assert codes(table) == ["compensated", "arcsinh", "no_markers"]


def test_logarithmic_amplifiers_and_gains_are_undone(opened):
    events = [[100, 0], [200, 256], [300, 1023 + 2**15]]  # Bits past the range are to be masked.
    keywords = {"$P1G": 4, "$P2E": "4,0"}
    table = opened(fcs_file(events, {"FSC-H": "", "FL1-H": "CD4"}, ">u2", "2.0", 1024, **keywords))
    assert table.values("FSC-H").tolist() == [25, 50, 75]
    assert_allclose(table.values("CD4"), np.arcsinh(10 ** (np.array([0, 256, 1023]) / 256) / 5), rtol=1e-5)


def test_mass_data(opened):
    channels = {
        "Time": "",
        "Event_length": "",
        "Er170Di": "170Er_CD3",
        "Dy162Di": "162Dy_Ki67",
        "CD4(Nd145)Dd": "",
    }
    channels |= {"Yb176Di": "176Yb_CD56", "Nd142Di": "142Nd", "Ir191Di": "191Ir_DNA1", "Center": ""}
    counts = np.random.default_rng(0).exponential([9, 9, 90, 90, 90, 0.5, 1, 300, 9], (200, 9))
    table = opened(fcs_file(counts, channels))
    assert choose_roles(table).form == ["CD3", "Ki67", "CD4", "CD56"]
    assert_allclose(table.values("CD56"), np.arcsinh(counts[:, 5] / 5), atol=1e-5)


@pytest.mark.parametrize(
    ("channels", "inputs"),
    [
        (
            {"FITC-A": "CD3 FITC-A", "FITC-H": "CD3 FITC-H", "PE-A": "PE-A", "APC-A": "CD4 APC"},
            ["CD3", "CD4"],
        ),
        ({"FS INT": "", "SSC-B-A": "", "FL1": "", "FL2": ""}, ["FL1", "FL2"]),
        ({"FSC-A": "size", "B1": "CD3", "B2": "CD3", "B3": "year"}, ["CD3", "CD3_2", "year"]),
    ],
)
def test_columns_are_named_by_marker(opened, channels, inputs):
    assert choose_roles(opened(fcs_file(RAW, channels))).form == inputs


def test_a_saturated_channel_keeps_its_values(opened):
    assert (
        opened(flow_file(np.minimum(RAW, 9_999), **{"$SPILLOVER": None}), cofactor=0).column("CD3").missing
        == 0
    )


def test_several_data_sets(opened):
    def two(first_version):
        size = len(flow_file(RAW * 2, version=first_version))
        return flow_file(RAW * 2, version=first_version, **{"$NEXTDATA": f"{size:8}"}) + flow_file(RAW)

    with pytest.raises(ValueError, match=r"2 data sets\. Choose with --table 1"):
        opened(two("3.1"))
    for table in (opened(two("3.1"), table=2), opened(two("2.0"))):
        assert_allclose(markers(table), np.arcsinh(TRUE / 150), atol=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (flow_file(RAW)[:-99], "damaged"),
        (flow_file(RAW)[:70], "damaged"),
        (flow_file(RAW, **{"$TOT": 7}), "promises 7 events"),
        (flow_file(RAW[:0]), "no events"),
        (flow_file(RAW, **{"$MODE": "U"}), "list mode"),
        (flow_file(RAW, **{"$P2DATATYPE": "I"}), "different types"),
        (flow_file(RAW, **{"$SPILLOVER": spillover_text(np.ones((4, 4)))}), "no inverse.*--spillover skip"),
        (flow_file(RAW, **{"$SPILLOVER": spillover_text()[:-9]}), "wrong number"),
        (flow_file(RAW, **{"$P4N": "FL1"}), "'FITC-A', which the file lacks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(opened, content, message):
    with pytest.raises(ValueError, match=message):
        opened(content)


def test_a_missing_extra_gives_the_line_that_installs_it(opened, monkeypatch):
    monkeypatch.setitem(sys.modules, "flowio", None)
    with pytest.raises(ValueError, match=r'pip install "somscape\[cytometry\]"'):
        opened(flow_file(RAW))
