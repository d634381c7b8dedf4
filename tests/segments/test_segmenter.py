import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made_tables import customers, with_gaps
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from somscape import SOM, Segmenter, load, maps
from somscape.segments import penguins, sample
from somscape.tables import Settings, limits

FRAME, KIND = customers()
FIXTURE = Path(__file__).parents[1] / "fixtures/v1/Segmenter.somscape"


@pytest.fixture(scope="module")
def seg():
    return Segmenter(describe=["left"]).fit(FRAME)


def test_scikit_learns_checks():
    check_estimator(Segmenter(), on_skip=None)


def test_frames_and_files_give_the_same_segments(seg, tmp_path):
    FRAME.write_csv(tmp_path / "t.csv")
    for X in (FRAME.to_pandas(), tmp_path / "t.csv"):
        assert (Segmenter(describe="left").fit_predict(X) == seg.labels_).all()
        assert (seg.predict(X) == seg.labels_).all()


def test_new_rows_need_only_the_input_columns_in_any_order(seg):
    assert (seg.predict(FRAME.select(seg.encoding_.names[::-1]).head(1)) == seg.labels_[:1]).all()
    with pytest.raises(ValueError, match="age"):
        seg.predict(FRAME.drop("age"))


@pytest.mark.parametrize(
    "model", ["GrowingCellStructures", "GrowingNeuralGas", "EvolvingTree", "MultilayerSOM"]
)
def test_any_map_will_do_and_can_be_saved(model, tmp_path):
    unfitted, frames = getattr(maps, model)(), []
    seg = Segmenter(3, map=unfitted, describe=["left"]).fit(FRAME, callbacks=[frames.append])
    seg.save(tmp_path / "m")
    assert frames and not hasattr(unfitted, "codebook_")
    assert adjusted_rand_score(KIND, load(tmp_path / "m").predict(FRAME)) > 0.98


def test_blocks_and_a_sample_still_count_every_row(seg, monkeypatch):
    monkeypatch.setattr(limits, "SPAN_ROWS", 128)
    monkeypatch.setattr(sample, "MOST_ROWS", 400)
    streamed = Segmenter(3, describe=["left"]).fit(FRAME)
    assert (streamed.labels_ == seg.labels_).all()
    assert streamed.profiles_["here"].to_list() == pytest.approx(seg.profiles_["here"].to_list())


def test_the_settings_repeat_the_fit(tmp_path):
    first = Segmenter(
        4, map=SOM(shape=(6, 7), algorithm="online"), method="ward", ignore=["noise"], random_state=3
    )
    (tmp_path / "s.toml").write_text(first.fit(FRAME).settings_text())
    second = Segmenter(settings=tmp_path / "s.toml").fit(FRAME)
    assert (first.map_.codebook_ == second.map_.codebook_).all() and (first.labels_ == second.labels_).all()


def test_a_prepared_table_is_segmented_and_scored():
    lines = pl.concat([FRAME, FRAME]).select("customer_id", "spend", "visits")
    totals = {"by": "customer_id", "columns": {"spent": "sum(spend)", "came": "sum(visits)"}}
    seg = Segmenter(prepare={"aggregate": totals}).fit(lines)
    assert adjusted_rand_score(KIND, seg.labels_) > 0.98 and (seg.predict(lines) == seg.labels_).all()


def test_an_empty_row_has_no_segment():
    X = np.random.default_rng(0).normal(size=(10, 3))
    X[[1, 4], 0] = X[7] = np.nan
    seg = Segmenter(2).fit(X)
    assert np.flatnonzero(seg.labels_ < 0).tolist() == [7] and len(seg.labels_) == 10
    assert seg.n_unplaced_ == 1 and sum(segment.size for segment in seg.segments_) == 9


@pytest.mark.parametrize(
    "X",
    [
        np.ones((1, 3)),
        np.ones((20, 2)),
        [[0.0], [1.0]],
        np.eye(50)[[0, 1, 2, 2, 2]],
        np.arange(60.0).reshape(30, 2) * 1e-30,
    ],
    ids=["one row", "all equal", "two rows", "wide", "tiny"],
)
def test_degenerate_tables_give_a_result(X, tmp_path):
    seg = Segmenter().fit(X)
    seg.export(tmp_path, workbook=True)
    assert sorted(set(seg.labels_)) == list(range(seg.n_segments_))
    assert json.loads((tmp_path / "summary.json").read_text())["rows"] == len(X)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"n_segments": 99}, "Too many segments"),
        ({"n_segments": 0}, "from 1 to 100"),
        ({"ignore": ["aeg"]}, "Did you mean 'age'"),
        ({"map": "som"}, "one of somscape's maps"),
        ({"settings": Settings(map={"shap": [3, 3]})}, "Did you mean 'shape'"),
        ({"n_segments": 2, "settings": Settings(segment_names={5: "x"})}, "name segment 5"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Segmenter(**options).fit(FRAME.head(60))


def test_a_saved_model_holds_no_cells_and_still_writes_its_report(seg, tmp_path):
    seg.save(tmp_path / "m")
    assert b"C000" not in zipfile.ZipFile(tmp_path / "m").read("somscape.json")
    loaded = load(tmp_path / "m")
    loaded.export(tmp_path)
    assert loaded.rows_ is None and not (tmp_path / "rows.csv").exists()
    assert loaded.summary() == seg.summary() and (loaded.labels_ == seg.labels_).all()
    assert seg.segments_[0].name in (tmp_path / "report.html").read_text()


def test_a_pickled_model_predicts_the_same(seg):
    assert (pickle.loads(pickle.dumps(seg)).predict(FRAME) == seg.labels_).all()


def test_a_model_whose_partition_does_not_fit_is_refused(seg, tmp_path):
    broken = pickle.loads(pickle.dumps(seg))
    broken.partition_.units[0] = 7
    broken.save(tmp_path / "m")
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "m")


def test_a_version_1_file_opens(tmp_path):
    old = load(FIXTURE)
    old.export(tmp_path)
    assert old.predict(penguins()[[0, 3, 200, 300]]).tolist() == [2, 2, 0, 1]


def test_identifiers_are_read_only_when_asked_for(seg):
    assert seg.shown_rows().cells["customer_id"].is_null().all()
    assert seg.shown_rows(identifiers=True).cells["customer_id"][0] == "C00000"
    assert seg.shown_rows().cells["spend"].cast(float).equals(FRAME["spend"])


@pytest.mark.parametrize("rows", [5, 100, 3000])
def test_more_of_the_same_rows_show_no_drift(seg, rows):
    scored = seg.apply(customers(rows, seed=rows)[0])
    assert not scored.drift.mix_drifted and not scored.drift.fit_drifted
    assert scored.far.mean() < 0.03


def test_another_mix_is_a_drift_of_the_mix_alone(seg):
    new, kind = customers(seed=1)
    drift = seg.apply(new.filter(kind > 0)).drift
    assert drift.mix_drifted and not drift.fit_drifted and drift.shift == pytest.approx((KIND == 0).mean())


def test_shifted_values_are_a_drift_of_the_fit(seg):
    drift = seg.apply(customers(seed=1)[0].with_columns(pl.col("spend") + 80)).drift
    assert drift.fit_drifted and not drift.mix_drifted


def test_a_far_value_is_flagged_though_training_clips_it(seg):
    assert seg.apply(
        FRAME.head(3).with_columns(spend=pl.Series([1e5, *FRAME["spend"][1:3]]))
    ).far.tolist() == [1, 0, 0]


def test_unseen_categories_are_counted_and_ignored(seg):
    scored = seg.apply(FRAME.head(50).with_columns(channel=pl.lit("pigeon")))
    assert scored.unseen["channel"] == 50 and (scored.labels == seg.labels_[:50]).all()


def test_gaps_are_filled_from_the_map_even_where_missing_was_a_level():
    gappy = with_gaps(with_gaps(FRAME, "age", 5), "channel", 3)
    filled = Segmenter().fit(gappy).impute(gappy)
    assert filled["channel"].equals(FRAME["channel"]) and filled["age"].dtype == pl.Int64
    assert (filled["age"] - FRAME["age"]).abs().max() < 15
    assert filled["age"].filter(gappy["age"].is_not_null()).equals(gappy["age"].drop_nulls())


def test_a_rows_reasons_are_the_columns_that_part_its_segment_from_the_runner_up(seg):
    why = seg.explain(FRAME)
    rows = seg.encoding_.source(seg.table_).rows(0, len(FRAME)).values
    squared = ((rows[:, None] - seg.map_.codebook_) ** 2).sum(axis=2)
    by_segment = np.column_stack([squared[:, seg.partition_.units == n].min(axis=1) for n in range(3)])
    near, far = np.sort(by_segment, axis=1).T[:2]
    assert (np.column_stack([why.labels, why.runners_up]) == by_segment.argsort(axis=1)[:, :2]).all()
    weights = dict(zip(why.columns, abs(why.contributions).T / why.contributions.sum(axis=1), strict=True))
    assert (why.contributions.sum(axis=1) > 0).all() and (weights["color"] + weights["noise"]).mean() < 0.1
    assert why.margins == pytest.approx(1 - np.sqrt(near / far), abs=1e-4)


def test_rings_are_explained_though_their_means_coincide():
    X, _ = make_circles(600, noise=0.03, factor=0.3, random_state=0)
    why = Segmenter(2).fit(X).explain(X)
    assert np.median(why.contributions.sum(axis=1)) > 0.5
