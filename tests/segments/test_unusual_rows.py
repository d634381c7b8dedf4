import numpy as np
import pytest

from somscape import Segmenter


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    years = rng.integers(1945, 1995, 1500)
    return np.column_stack(
        [years, rng.lognormal(10.7, 0.45, 1500), rng.lognormal(1, 1.2, (1500, 20)).round()]
    )


def test_one_absurd_value_among_many_columns_leads_the_list(X):
    X = X.copy()
    X[7, 0] = 1893
    X[70, 1] = 6_666_666
    seg = Segmenter(3).fit(X)
    assert {(row.index, row.columns[0]) for row in seg.unusual_[:2]} == {(7, "x0"), (70, "x1")}
    assert seg.apply(X[6:9]).far.tolist() == [False, True, False]


def test_the_top_of_a_long_tail_is_not_absurd(X):
    seg = Segmenter(3).fit(X)
    scorer = seg.outlier_scorer_
    assert not any(scorer.value_scores(seg.table_, slice(None), name).any() for name in scorer.tails)
