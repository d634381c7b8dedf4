"""The fast map against the plain one, step for step."""

import numpy as np
import plain_som
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somscape import SOM
from somscape.maps import som_plan
from somscape.maps.schedules import SCHEDULES, Schedule

LATTICES = [
    (shape, lattice, wrap)
    for shape, lattice in [
        ((6, 7), "hex"),
        ((5, 8), "rect"),
        ((2, 3), "hex"),
        (13, "rect"),
        ((3, 4, 5), "rect"),
    ]
    for wrap in ("none", "cylinder", "torus")
]


def rows_and_start(shape, missing=0.1):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(120, 5))
    rows[rng.random(rows.shape) < missing] = np.nan
    return rows, rng.normal(size=(np.prod(shape), 5))


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
@pytest.mark.parametrize(("shape", "lattice", "wrap"), LATTICES)
def test_batch(shape, lattice, wrap, neighborhood):
    rows, start = rows_and_start(shape)
    options = {"lattice": lattice, "wrap": wrap, "neighborhood": neighborhood, "schedule": "linear"}
    first = 2.0 if np.prod(shape) > 6 else 1.0
    som = SOM(shape, algorithm="batch", epochs=3, radius=(first, 0), start=start, **options).fit(rows)
    m = plain_som.lattice_distances(shape, lattice, wrap)
    assert_allclose(
        som.codebook_, plain_som.batch(rows, start, m, [first, first / 2, 0], neighborhood), atol=1e-10
    )


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble", "mexican-hat"])
@pytest.mark.parametrize(("shape", "lattice", "wrap"), LATTICES)
def test_online(shape, lattice, wrap, neighborhood):
    rows, start = rows_and_start(shape)
    options = {"lattice": lattice, "wrap": wrap, "neighborhood": neighborhood}
    som = SOM(shape, steps=120, radius=(3, 0.5), rate=(0.5, 0.05), start=start, **options).partial_fit(rows)
    m, rates, radii = (
        plain_som.lattice_distances(shape, lattice, wrap),
        *np.geomspace([0.5, 3], [0.05, 0.5], 120).T,
    )
    assert_allclose(som.codebook_, plain_som.online(rows, start, m, rates, radii, neighborhood), atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "cosine", "correlation"])
def test_metrics_and_weights(metric):
    (rows, start), m = rows_and_start(20), plain_som.lattice_distances((4, 5))
    weights, row_weights = [1, 2, 0.5, 0, 3], np.arange(120) % 4
    if metric == "correlation":
        # Two values correlate fully with half of the units, so rounding would decide among those.
        few = np.isfinite(rows[:, [0, 1, 2, 4]]).sum(axis=1) < 3
        rows[few] = np.nan_to_num(rows[few])
    options = {"metric": metric, "column_weights": weights, "radius": 1.5, "start": start}
    som = SOM((4, 5), algorithm="batch", epochs=2, **options).fit(rows, sample_weight=row_weights)
    assert_allclose(
        som.codebook_, plain_som.batch(rows, start, m, [1.5] * 2, "gaussian", metric, weights, row_weights)
    )
    som = SOM((4, 5), rate=0.2, **options).partial_fit(rows)
    expected = plain_som.online(rows, start, m, [0.2] * 120, [1.5] * 120, "gaussian", metric, weights)
    assert_allclose(som.codebook_, expected, atol=1e-6)


def test_online_fit_shuffles_afresh_each_epoch():
    (rows, start), m = rows_and_start(20), plain_som.lattice_distances((4, 5))
    som = SOM((4, 5), algorithm="online", epochs=2, radius=1, rate=0.3, start=start, random_state=3).fit(rows)
    order = np.random.default_rng(3).permuted([np.arange(120)] * 2, axis=1).ravel()
    assert_allclose(som.codebook_, plain_som.online(rows[order], start, m, [0.3] * 240, [1] * 240), atol=1e-6)


@pytest.mark.parametrize("steps", [None, 100])
def test_two_partial_fits_equal_one(steps):
    rows, start = rows_and_start(20)
    whole = SOM((4, 5), steps=steps, start=start).partial_fit(rows)
    parts = SOM((4, 5), steps=steps, start=start).partial_fit(rows[:47]).partial_fit(rows[47:])
    assert_array_equal(whole.codebook_, parts.codebook_)


@pytest.mark.parametrize(
    ("neighborhood", "radius", "moved", "pull"),
    [("gaussian", 1, 25, 0.6065), ("bubble", 1, 7, 1), ("bubble", 0.5, 1, 0)],
)
def test_one_step(neighborhood, radius, moved, pull):
    start = np.zeros((25, 1))
    start[12] = 0.5
    som = SOM((5, 5), start=start, neighborhood=neighborhood, radius=radius, rate=1).partial_fit([[1.0]])
    assert np.count_nonzero(som.codebook_ != start) == moved
    assert som.codebook_[13, 0] == pytest.approx(pull, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "middle"),
    [
        ("exponential", 4),
        ("linear", 5),
        ("inverse", 3.2),
        ("gaussian", 8 * 0.25**0.25),
        ("exponential-linear", 2.6),
    ],
)
def test_schedules(kind, middle):
    assert_allclose(Schedule(kind, 8, 2).at(np.array([0, 50, 100, 150]), 101), [8, middle, 2, 2])


@pytest.mark.parametrize("kind", SCHEDULES)
def test_schedules_never_rise_on_the_way_to_zero(kind):
    values = Schedule(kind, 8, 0).at(np.arange(50), 50)
    assert (np.diff(values) <= 0).all()
    assert values[-1] == (8 if kind == "constant" else 0)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_long_fit_in_single_precision(metric, monkeypatch):
    (rows, start), shift = rows_and_start(70), 1e6 if metric == "euclidean" else 1
    som = SOM((7, 10), algorithm="online", epochs=2, start=start + shift, metric=metric)
    double = som.fit(rows + shift).codebook_
    monkeypatch.setattr(som_plan, "LEAST_SINGLE_WORK", 0)
    assert 0 < abs(som.fit(rows + shift).codebook_ - double).max() < 1e-4


def test_tight_far_clusters_keep_double_precision(monkeypatch):
    rows = rows_and_start(20, missing=0)[0] + 1e9 * (np.arange(120)[:, None] % 2)
    som = SOM((4, 5), algorithm="online", epochs=2)
    double = som.fit(rows).codebook_
    monkeypatch.setattr(som_plan, "LEAST_SINGLE_WORK", 0)
    assert_array_equal(som.fit(rows).codebook_, double)
