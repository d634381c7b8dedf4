from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from somscape import (
    SOM,
    EvolvingTree,
    GrowingCellStructures,
    GrowingNeuralGas,
    MultilayerSOM,
    group_units,
    load,
)

MAPS = [SOM, GrowingNeuralGas, GrowingCellStructures, EvolvingTree, MultilayerSOM]
X = np.random.default_rng(0).normal(5, [3, 2, 1, 1], (200, 4))


@pytest.mark.parametrize("kind", MAPS)
def test_masked_values_are_missing(kind):
    mask = np.random.default_rng(1).random(X.shape) < 0.1
    masked = np.ma.masked_array(np.where(mask, -9999, X), mask)
    fitted = kind(max_units=16).fit(masked)
    assert np.array_equal(fitted.codebook_, kind(max_units=16).fit(masked.filled(np.nan)).codebook_)
    assert np.array_equal(fitted.predict(list(masked)), fitted.labels_)
    assert fitted.partial_fit(masked).impute(masked).min() > -100


@pytest.mark.parametrize("kind", MAPS)
def test_a_column_that_is_always_missing_stays_missing(kind, tmp_path):
    rows = np.column_stack([X, np.full(len(X), np.nan), np.r_[np.nan, np.zeros(len(X) - 1)]])
    kind(max_units=16).fit(rows).save(tmp_path / "map.somscape")
    fitted = load(tmp_path / "map.somscape")
    assert np.isnan(fitted.codebook_).all(axis=0).tolist() == [False] * 4 + [True, False]
    assert np.isnan(fitted.impute(rows)[:, 4]).all()
    later = rows.copy()
    later[:, 4] = 1000
    assert np.array_equal(fitted.predict(later), fitted.labels_)
    assert fitted.quantization_error(later) < 5
    assert np.isfinite([*fitted.u_star_matrix(rows), fitted.explained_variance(rows)]).all()
    assert group_units(fitted, 2).max() == 1
    fitted.to_html(tmp_path / "map.html", rows)
    assert np.isnan(fitted.partial_fit(rows).codebook_[:, 4]).all()
    assert np.isfinite(fitted.partial_fit(later).codebook_).all()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"a": [1, 2], "b": [3, 4]}, "np.column_stack"),
        ([X, X], "np.vstack"),
        ([X[0], X[1, :2]], "equally long"),
        ("rows.csv", "read_table"),
        (pl.DataFrame({"a": [1, 2], "when": [datetime(2020, 1, 1)] * 2}), "'when'.*Segmenter"),
        (pd.DataFrame({"a": [1, 2], "when": [datetime(2020, 1, 1)] * 2}), "'when'.*Segmenter"),
        (pl.DataFrame({"vector": [[1.0, 2.0]] * 2}), "'vector'.*Segmenter"),
    ],
)
def test_what_is_no_rows_of_numbers_is_told_what_to_pass(rows, message):
    with pytest.raises(ValueError, match=message):
        SOM().fit(rows)


def test_calls_of_partial_fit_equal_one_joined_call_from_a_given_start():
    options = {"shape": (3, 4), "start": X[:12], "steps": 300}
    parts = SOM(**options).partial_fit(X[:70]).partial_fit(X[70:])
    assert np.allclose(parts.codebook_, SOM(**options).partial_fit(X).codebook_)


@pytest.mark.parametrize("shape", [(2, 3), (3, 4), (4, 5)])
def test_a_small_map_fits_like_k_means_and_stays_ordered(shape):
    rows = np.random.default_rng(0).normal(0, [4, 3, 1.5, 1, 0.5], (2000, 5))
    som = SOM(shape).fit(rows)
    inertia = KMeans(np.prod(shape), n_init=1, random_state=0).fit(rows).inertia_
    assert som.explained_variance(rows) >= 0.97 * (1 - inertia / rows.var(axis=0).sum() / len(rows))
    assert not som.is_twisted()
    assert som.topographic_error(rows) < 0.15


@pytest.mark.parametrize("algorithm", ["auto", "batch", "online"])
@pytest.mark.parametrize("width", [12, 80])
def test_the_correlation_groups_shapes_whatever_their_level_and_amplitude(algorithm, width):
    rng = np.random.default_rng(0)
    kinds = np.arange(300) % 3
    shapes = np.sin(np.outer([1, 2, 3], np.linspace(0, 3, width)))[kinds] + rng.normal(0, 0.1, (300, width))
    rows = shapes * rng.uniform(1, 10, (300, 1)) + rng.normal(1000, 100, (300, 1))
    som = SOM((3, 3), metric="correlation", algorithm=algorithm).fit(rows)
    distances = cdist(rows, som.codebook_, "correlation")
    assert np.array_equal(som.labels_, distances.argmin(axis=1))
    assert np.isclose(som.quantization_error(rows), distances.min(axis=1).mean())
    assert adjusted_rand_score(kinds, som.class_shares(rows, kinds)[1].argmax(axis=1)[som.labels_]) == 1
    assert som.scan(np.full((1, width), 0.1), distances=True).distances == 1
