import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from somscape import SOM, Segmenter, maps
from somscape.segments import group_units
from somscape.segments.partition.kmeans import kmeans

LINKAGES = ["ward", "single", "complete", "average"]


@pytest.fixture(scope="module")
def som():
    return SOM(shape=(7, 9)).fit(np.random.default_rng(0).normal(size=(1500, 4)))


@pytest.mark.parametrize("method", LINKAGES)
def test_plain_linkages_match_scipy(som, method):
    expected = hierarchy.fcluster(hierarchy.linkage(som.codebook_, method), 5, "maxclust")
    assert adjusted_rand_score(expected, group_units(som, 5, method, weighted=False)) == 1


@pytest.mark.parametrize("method", ["ward", "average"])
def test_hits_weigh_like_repeated_units(som, method):
    repeated = np.repeat(np.arange(63), som.hits_.astype(int))
    expected = hierarchy.fcluster(hierarchy.linkage(som.codebook_[repeated], method), 6, "maxclust")
    assert adjusted_rand_score(expected, group_units(som, 6, method)[repeated]) == 1


def test_ward_among_neighbors_matches_scikit_learn(som):
    peer = AgglomerativeClustering(6, connectivity=som.geometry_.adjacency()).fit(som.codebook_)
    assert (
        adjusted_rand_score(peer.labels_, group_units(som, 6, "ward", weighted=False, neighbors_only=True))
        == 1
    )


@pytest.mark.parametrize("method", LINKAGES)
def test_groups_of_neighbors_are_in_one_piece_with_empty_units_and_a_seam(method):
    torus = SOM(shape=(12, 12), wrap="torus").fit(make_blobs(120, n_features=5, centers=6, random_state=0)[0])
    groups, graph = group_units(torus, 4, method, neighbors_only=True), torus.geometry_.adjacency()
    assert (torus.hits_ == 0).any()
    assert [connected_components(graph[groups == g][:, groups == g])[0] for g in range(4)] == [1] * 4


def test_kmeans_is_as_good_as_scikit_learns():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(300, 6)), rng.integers(1, 30, 300).astype(float)
    labels = kmeans(points, weights, 7)
    means = np.array([np.average(points[labels == g], 0, weights[labels == g]) for g in range(7)])
    error = weights @ ((points - means[labels]) ** 2).sum(1)
    assert error <= KMeans(7, n_init=10, random_state=0).fit(points, sample_weight=weights).inertia_


@pytest.mark.parametrize("on", ["codebook", "sammon"])
def test_groups_are_numbered_largest_first(som, on):
    sizes = np.bincount(group_units(som, 5, "kmeans", on=on), som.hits_)
    assert len(sizes) == 5 and (np.diff(sizes) <= 0).all()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"n_groups": 64}, "from 1 to 63"),
        ({"n_groups": 2, "method": "wart"}, "must be one of"),
        ({"n_groups": 2, "method": "kmeans", "neighbors_only": True}, "needs a linkage"),
    ],
)
def test_bad_options_are_refused(som, options, message):
    with pytest.raises(ValueError, match=message):
        group_units(som, **options)


@pytest.mark.parametrize(
    "fitted",
    [SOM(), SOM(shape=(45, 45)), maps.GrowingNeuralGas(), maps.GrowingCellStructures(), maps.EvolvingTree()],
    ids=repr,
)
def test_auto_follows_a_curved_gap_on_any_map(fitted):
    X, y = make_circles(1200, factor=0.4, noise=0.05, random_state=0)
    assert adjusted_rand_score(y, group_units(fitted.fit(X), 2, X=X)[fitted.labels_]) > 0.98


@pytest.mark.parametrize(
    "X, y",
    [make_moons(800, noise=0.05, random_state=0), make_blobs(1500, n_features=8, centers=13, random_state=0)],
    ids=["moons", "more than ten"],
)
def test_the_natural_number_is_found(X, y):
    seg = Segmenter().fit(X)
    assert seg.has_gaps_ and seg.n_segments_ == y.max() + 1
    assert adjusted_rand_score(y, seg.labels_) > 0.99


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
@pytest.mark.parametrize("columns", [1, 3])
def test_noise_has_no_gaps(draw, columns):
    seg = Segmenter().fit(getattr(np.random.default_rng(0), draw)((1000, columns)))
    assert not seg.has_gaps_ and 2 <= seg.n_segments_ <= 10
    assert seg.verdict_.startswith("No clear gaps")
    assert any("shuffled" in warning for warning in seg.warnings_)


def test_a_few_far_rows_head_the_unusual_ones_and_take_no_segment():
    X, y = make_blobs(30_000, centers=[[0, 0, 0], [8, 8, 0], [0, 8, 8]], random_state=0)
    X[-5:] += [60, -40, 0]
    seg = Segmenter().fit(X)
    assert seg.n_segments_ == 3 and adjusted_rand_score(y, seg.labels_) > 0.99
    assert {row.index for row in seg.unusual_[:5]} == set(range(29_995, 30_000))
    assert seg.unusual_[0].columns[0] == "x0"


def test_repeated_rows_are_natural_groups():
    seg = Segmenter().fit(np.repeat([[0.0, 0.0], [1.0, 5.0], [2.0, 3.0]], [50, 30, 20], axis=0))
    assert seg.has_gaps_ and np.bincount(seg.labels_).tolist() == [50, 30, 20]


def test_a_small_natural_group_does_not_hide_what_the_rest_holds():
    rng = np.random.default_rng(0)
    cloud = rng.normal(size=(2000, 2)) @ rng.normal(size=(2, 8)) + 0.3 * rng.normal(size=(2000, 8))
    seg = Segmenter().fit(np.vstack([cloud, rng.normal([4, -4] * 4, 0.3, (60, 8))]))
    assert seg.has_gaps_ and seg.n_segments_ > 2 and seg.segments_[-1].size == 60
    assert seg.verdict_.startswith(f"Segment {seg.n_segments_ - 1} stands apart. Segments 0")
