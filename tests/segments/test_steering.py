import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from somscape import Segmenter, load

pytestmark = pytest.mark.filterwarnings("ignore::somscape.notes.ReadingWarning")


def table(n=2000, seed=0):
    """The outcomes follow `usage` and `plan` alone, while six other columns make the plainest groups."""
    rng = np.random.default_rng(seed)
    side = rng.integers(2, size=(n, 1))
    usage = rng.normal(size=n)
    plan = rng.choice(["basic", "plus", "top"], n)
    risk = 2 * usage + 1.5 * (plan == "basic")
    return pl.DataFrame(3 * side + rng.normal(size=(n, 6))).with_columns(
        usage=usage,
        plan=plan,
        left=np.where(risk + rng.logistic(size=n) > 1.5, "yes", "no"),
        tier=np.array(["a", "b", "c"])[np.digitize(risk + rng.normal(size=n), [-1, 2])],
        spend=100 + 10 * risk + rng.normal(0, 5, n),
    )


def rates(seg, column, level):
    return np.array([o for s in seg.segments_ for o in s.outcomes if (o.column, o.level) == (column, level)])


@pytest.fixture(scope="module")
def steered():
    return Segmenter(5, target="left", ignore=["tier", "spend"]).fit(table())


def test_new_rows_need_no_outcome_and_their_segments_foretell_it(steered, tmp_path):
    steered.save(tmp_path / "m")
    seg = load(tmp_path / "m")
    new = table(seed=1)
    predicted = np.array([o.value for o in rates(seg, "left", "yes")])[seg.predict(new.drop("left"))]
    assert seg.target_ == "left" and roc_auc_score(new["left"] == "yes", predicted) > 0.83
    assert {segment.facts[0].column for segment in seg.segments_} <= {"usage", "plan"}
    assert not any("chance" in warning or "shuffled" in warning for warning in seg.warnings_)


@pytest.mark.parametrize("target, level, least", [("tier", "c", 0.7), ("spend", None, 40)])
def test_several_classes_or_a_number_steer(target, level, least):
    others = [name for name in ("left", "tier", "spend") if name != target]
    seg = Segmenter(target=target, ignore=others).fit(table(1000))
    assert 3 <= seg.n_segments_ <= 8 and np.ptp([o.value for o in rates(seg, target, level)]) > least


def test_the_figures_are_those_of_rows_that_did_not_steer():
    """With sixty columns of noise, the rows that steer differ widely in an outcome that is pure chance."""
    misses = []
    for seed in range(6):
        frame = pl.DataFrame(np.random.default_rng(seed).normal(size=(300, 61)))
        y = frame["column_60"].to_numpy()
        seg = Segmenter(3, target="column_60", total=["column_60"]).fit(frame)
        for segment, shown in zip(seg.segments_, rates(seg, "column_60", None), strict=True):
            own = y[seg.labels_ == segment.number]
            misses.append([not shown.low < 0 < shown.high, abs(own.mean()) > 1.96 / len(own) ** 0.5])
            assert segment.totals["column_60"] == pytest.approx(own.sum() / y.sum())
        assert any("no more than by chance" in warning for warning in seg.warnings_)
    held_out, of_all_rows = np.sum(misses, axis=0)
    assert held_out <= 3 and of_all_rows >= 6  # Of 18 intervals at 95%


def test_edits_keep_the_figures_held_out(steered, tmp_path):
    steered.save(tmp_path / "m")
    merged = rates(load(tmp_path / "m").merge(range(5)), "left", "yes")[0]
    assert merged.value == pytest.approx(rates(steered, "left", "yes")[0].overall)
    assert merged.high - merged.low == pytest.approx(
        2 * 1.96 * (merged.value * (1 - merged.value) / 1000) ** 0.5, 0.01
    )


def test_the_settings_repeat_the_steering_unless_the_target_is_only_described(steered, tmp_path):
    (tmp_path / "s.toml").write_text(steered.settings_text())
    assert np.array_equal(Segmenter(settings=tmp_path / "s.toml").fit(table()).labels_, steered.labels_)
    assert Segmenter(settings=tmp_path / "s.toml", describe=["left"]).fit(table(200)).target_ is None


@pytest.mark.parametrize(
    "values, message",
    [
        (["no"] * 200, "too few rows"),
        ([1.0, 2.0] + [None] * 198, "too few rows"),
        (np.datetime64("2020-01-01") + np.arange(200), "its kind is date"),
    ],
)
def test_a_target_that_cannot_steer_is_refused(values, message):
    with pytest.raises(ValueError, match=message):
        Segmenter(target="y").fit(table(200).with_columns(y=pl.Series(values)))
