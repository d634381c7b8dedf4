import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from table_samples import customers

from somscape import SOM, load
from somscape.storage.model_file import save
from somscape.tables import Encoding, Settings, as_table

RNG = np.random.default_rng(0)
N = 1_000


def encoded(frame, clip=True, **options):
    table = as_table(pl.DataFrame(frame))
    encoding = Encoding.fit(table, table.names, **options)
    return encoding, encoding.source(table, clip).rows(0, table.n_rows).values


def test_categories_are_one_hot_and_numbers_have_half_the_variance_beside_them():
    encoding, X = encoded({"x": RNG.uniform(size=N), "c": RNG.choice(["a", "b"], N)})
    assert encoding.feature_names == ["x", "c=a", "c=b"] and X.dtype == np.float32
    assert X[:, 0].var() == pytest.approx(0.5, rel=1e-4) and set(X[:, 1:].ravel()) == {0, 1}
    assert encoding.category_share == pytest.approx(0.5, abs=0.01)


def test_a_long_tail_is_logged_whatever_its_unit():
    tail = RNG.lognormal(size=N)
    X = encoded({"x": tail, "y": tail * 1e-9})[1]
    assert abs(np.median(X[:, 0])) < 0.2
    np.testing.assert_allclose(X[:, 0], X[:, 1], atol=1e-5)


def test_far_groups_stay_apart_among_numbers_and_are_clipped_beside_categories():
    x = np.r_[RNG.normal(size=N), 40, 80]
    alone = encoded({"x": x})[1][-2:, 0]
    assert 4 < alone[0] < alone[1] - 0.5
    mixed = {"x": x, "c": RNG.choice(["a", "b"], N + 2)}
    assert encoded(mixed)[1][-1, 0] == pytest.approx(3 * 0.5**0.5)
    assert encoded(mixed, clip=False)[1][-1, 0] > 15


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_extreme_sizes(size):
    assert encoded({"x": RNG.normal(size=N) * size})[1].std() == pytest.approx(1, abs=0.01)


def test_missing_is_a_level_but_unseen_levels_and_empty_rows_are_masked():
    first = as_table(pl.DataFrame({"x": [1.5, 2.5, 3.5], "c": ["a", "b", None]}))
    later = as_table(
        pl.DataFrame({"x": [2.5, 2.5, None, None], "c": [None, "new", "a", None]}), like=first.reading
    )
    X = Encoding.fit(first, ["x", "c"]).source(later).rows(0, 4).values
    nan = np.nan
    np.testing.assert_allclose(X, [[0, 0, 0, 1], [0, nan, nan, nan], [nan, 1, 0, 0], [nan] * 4], atol=1e-6)


def test_near_duplicates_share_a_weight_only_beside_categories():
    x = RNG.uniform(size=N)
    numbers = {"x": x, "twice": 2 * x, "other": RNG.uniform(size=N)}
    encoding, X = encoded(numbers)
    assert X.var(axis=0) == pytest.approx([1, 1, 1], rel=1e-4) and "'x', 'twice'" in encoding.notes[0]
    X = encoded(numbers | {"c": RNG.choice(["a", "b"], N)})[1]
    assert X.var(axis=0)[:3] == pytest.approx([0.25, 0.25, 0.5], rel=1e-4)


def test_weights_and_given_scales():
    frame = {"x": RNG.uniform(size=N), "y": RNG.uniform(size=N)}
    X = encoded(frame, weights={"x": 4}, scales={"y": (False, 1.0, 0.1)})[1]
    assert X[:, 0].var() == pytest.approx(4, rel=1e-4)
    np.testing.assert_allclose(X[:, 1], (frame["y"] - 1) / 0.1, rtol=1e-6)
    with pytest.raises(ValueError, match="weight of 'x'"):
        encoded(frame, weights={"x": -1})


def test_decoding_undoes_encoding():
    frame = pl.DataFrame({"tail": RNG.lognormal(size=N), "far": np.r_[RNG.normal(size=N - 1), 50]})
    encoding, X = encoded(frame, weights={"far": 9})
    for name, values in encoding.decode(X).items():
        np.testing.assert_allclose(values, frame[name], rtol=1e-4, atol=1e-5)
    encoding, X = encoded(
        {"c": ["a", "b", "b", None], "size": ["low", "high", "medium", "low"]}, weights={"c": 4}
    )
    mean = X.mean(axis=0, keepdims=True)
    assert encoding.decode_column("c", mean).tolist() == [[0.25, 0.5, 0.25]]
    assert encoding.decode_column("size", mean) == pytest.approx([0.75])


def test_only_the_commonest_levels_get_features():
    table = as_table(
        pl.DataFrame({"c": [f"v{i}" for i in [*range(500), 499]]}), Settings(kinds={"c": "category"})
    )
    encoding = Encoding.fit(table, ["c"])
    assert encoding.n_features == 100
    assert encoding.decode_column("c", encoding.source(table).rows(500, 501).values).argmax() == 499


def test_a_map_takes_the_encoded_table():
    table = as_table(customers())
    source = Encoding.fit(table, ["city", "spent"]).source(table)
    som = SOM(shape=(3, 3)).fit(source)
    assert som.labels_.tolist() == som.predict(source.rows(0, 60).values).tolist()


def test_saved_decisions_give_the_same_features(tmp_path):
    table = as_table(customers())
    encoding = Encoding.fit(table, ["joined", "city", "spent"])
    expected = encoding.source(table).rows(0, 60).values
    save(encoding, tmp_path / "encoding")
    save(table.reading, tmp_path / "reading")
    again = as_table(customers(), like=load(tmp_path / "reading"))
    for copy in (load(tmp_path / "encoding"), pickle.loads(pickle.dumps(encoding))):
        np.testing.assert_array_equal(copy.source(again).rows(0, 60).values, expected)


def test_the_files_of_format_1_still_open():
    fixtures = Path(__file__).parents[1] / "fixtures" / "v1"
    reading, encoding, settings = (
        load(fixtures / f"{name}.somscape") for name in ("Reading", "Encoding", "Settings")
    )
    table = as_table(pl.DataFrame({"size": ["3,0"], "sex": ["M"]}), like=reading)
    np.testing.assert_allclose(encoding.source(table).rows(0, 1).values, [[0.5**0.5, 0, 1]], rtol=1e-6)
    assert settings.codes == {"sex": {"f": "female"}} and table.column("sex").level_labels == ["female", "m"]
