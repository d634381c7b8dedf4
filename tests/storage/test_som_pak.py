import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from somscape import SOM
from somscape.storage import som_pak

MAP = """# A comment may come first
2 hexa 3 2 gaussian
#n height weight
0 0 ant
1 0
2 0 # bee
0.5 1
1.5 1e0
2.5 1 žába
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1250", "\r")]
)
def test_a_map_that_is_not_square_survives_a_round_trip(tmp_path, encoding, newline):
    (tmp_path / "a.cod").write_text(MAP, encoding, newline=newline)
    som = SOM.from_som_pak(tmp_path / "a.cod")
    assert (som.shape_, som.lattice, som.neighborhood) == ((2, 3), "hex", "gaussian")
    assert_array_equal(som.positions_[:, 0], som.codebook_[:, 0])
    som.to_som_pak(tmp_path / "b.cod")
    assert (tmp_path / "b.cod").read_text("utf-8").startswith("2 hexa 3 2 gaussian\n#n height weight\n")
    again = SOM.from_som_pak(tmp_path / "b.cod")
    assert_array_equal(again.codebook_, som.codebook_)
    assert again.unit_labels_ == [["ant"], [], ["#", "bee"], [], [], ["žába"]]


def test_rows_with_missing_values_and_labels(tmp_path):
    values = np.array([[0.1 + 0.2, np.nan], [-1e-30, 3]])
    som_pak.write(tmp_path / "a.dat", som_pak.File(values, [["two words\n"], "one"]))
    file = som_pak.read(tmp_path / "a.dat")
    assert_array_equal(file.values, values)
    assert (file.labels, file.kind) == ([["two_words"], ["one"]], None)
    assert_array_equal(som_pak.parse("2 lvq\nx NaN a").values, [[np.nan, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no SOM_PAK rows"),
        ("a,b\n1,2", "line 1"),
        ("2\n1 2\n\n3", "line 4: 1 values"),
        ("2\n1 two", "line 2.*'two'"),
        ("1\n1 weight=much", "line 2: qualifiers"),
        ("1 rect 99999 99999 bubble\n1", "promises"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        som_pak.parse(text)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"012 \n\n#x²", "hexa ", "lvq", "#n ", "-1", "1e999", "bubble", "\x00"])).map(
        "".join
    )
)
def test_any_text_is_read_or_refused(text):
    try:
        file = som_pak.parse(text)
    except ValueError as error:
        assert str(error).startswith("The file")
    else:
        assert file.values.ndim == 2 and file.values.size


def test_qualifiers_are_read_and_written(tmp_path):
    file = som_pak.parse("1\n1 a weight=2 b\n2 fixed=2,5\n3 weight=.5 fixed=0,0\n")
    som_pak.write(tmp_path / "a.dat", file)
    for read in (file, som_pak.read(tmp_path / "a.dat")):
        assert read.labels == [["a", "b"], [], []]
        assert (read.weights.tolist(), read.fixed) == ([2, 1, 0.5], [None, (5, 2), (0, 0)])
