import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris

from somscape.maps import MovingLayout, sammon, sammon_stress

IRIS = load_iris().data


def plain_stress(points, places):
    wanted, shown = pdist(points), pdist(places)
    apart = wanted > 0
    return ((wanted - shown)[apart] ** 2 / wanted[apart]).sum() / wanted.sum()


def plain_step(points, places):
    """One weighted Guttman transform."""
    weights = 1 / (np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(points)))
    pulls = 1 / (np.linalg.norm(places[:, None] - places, axis=2) + np.diag([np.inf] * len(points)))
    return np.linalg.pinv(np.diag(weights.sum(1)) - weights) @ (np.diag(pulls.sum(1)) - pulls) @ places


def test_the_first_step_is_the_plain_one():
    points, start = np.split(np.random.default_rng(0).normal(size=(30, 7)), [5], axis=1)
    start -= start.mean(0)
    np.testing.assert_allclose(sammon(points, start=start, max_iter=1), plain_step(points, start), atol=1e-9)


def test_the_stress_is_the_published_one():
    places = IRIS[:, 2:]
    assert sammon_stress(IRIS, places) == pytest.approx(plain_stress(IRIS, places))


def test_a_general_optimizer_cannot_do_better():
    points = IRIS[::5]
    places = sammon(points)
    polished = minimize(lambda flat: plain_stress(points, flat.reshape(-1, 2)), places.ravel(), tol=1e-10)
    assert plain_stress(points, places) < 1.001 * polished.fun


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(4, 40), st.integers(1, 6), st.booleans())
def test_the_stress_never_rises(seed, count, features, coarse):
    points = np.random.default_rng(seed).normal(size=(count, features))
    points = points.round() if coarse else points
    stresses = [sammon_stress(points, sammon(points, max_iter=n, tol=0)) for n in range(16)]
    assert np.diff(stresses).max() < 1e-12


def test_duplicates_share_a_place_and_near_duplicates_do_not_stall():
    points = np.vstack([IRIS, IRIS[:50], IRIS[50:100] + 1e-8, IRIS[100:] + 1e-12])
    places = sammon(points)
    np.testing.assert_array_equal(places[150:200], places[:50])
    assert sammon_stress(points, places) < 1.05 * sammon_stress(IRIS, sammon(IRIS))


def test_points_that_start_on_one_spot_are_parted():
    cube = np.indices((3, 3, 3)).reshape(3, -1).T
    assert pdist(sammon(cube, start=cube[:, :2])).min() > 0.1
    assert sammon_stress(cube, sammon(cube, start=np.zeros((27, 2)))) < 0.08


@pytest.mark.parametrize("points", [[[1.0, 2.0]], [[1.0], [4.0]], np.ones((5, 3)), np.arange(6.0)[:, None]])
def test_tiny_and_flat_inputs_keep_their_distances(points):
    np.testing.assert_allclose(pdist(sammon(points)), pdist(points), atol=1e-9)


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_scale_and_shift_do_not_matter(scale, shift):
    np.testing.assert_allclose(sammon(IRIS * scale + shift) / scale, sammon(IRIS), atol=0.02)


def test_ten_thousand_points_need_little_memory():
    points = np.random.default_rng(0).normal(size=(10_000, 4)) * [4, 3, 1, 1]
    points[-1] = points[0]
    tracemalloc.start()
    places = sammon(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    np.testing.assert_array_equal(places[-1], places[0])
    few = points[::10]
    assert sammon_stress(few, places[::10]) < 1.1 * sammon_stress(few, sammon(few))


def test_a_moving_layout_stays_calm_as_units_are_born_and_renumbered():
    units, layout = np.random.default_rng(0).permutation(IRIS), MovingLayout()
    for count in range(2, 100):
        last = layout(units[:count])
    places = layout(units[:100][::-1])[::-1]
    assert np.linalg.norm(places[:99] - last, axis=1).mean() < 0.02
    assert sammon_stress(units[:100], places) < 2 * sammon_stress(units[:100], sammon(units[:100]))


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0.0, 1.0], [np.nan, 2.0]], {}, "row 1, column 0"),
        ([1.0, 2.0], {}, "table"),
        (np.eye(3), {"start": np.eye(2)}, "start must have shape"),
        (np.eye(3), {"max_iter": -1}, "max_iter"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises(ValueError, match=message):
        sammon(points, **options)
