import multiprocessing
import os
import stat
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import sklearn
from made_tables import customers

from somscape import SOM, Segmenter, load
from somscape.explorer import payload
from somscape.reports.folder import LEDGER, output_folder

FRAME, KIND = customers(300)


@pytest.fixture(scope="module")
def seg():
    return Segmenter(describe=["left"]).fit(FRAME)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != LEDGER}


def test_a_users_file_is_not_overwritten(seg, tmp_path):
    (tmp_path / "rows.csv").write_text("mine")
    with pytest.raises(ValueError, match="will not be overwritten"):
        seg.export(tmp_path)
    assert contents(tmp_path) == {"rows.csv": b"mine"}


def test_an_earlier_exports_extra_files_go(seg, tmp_path):
    Segmenter(5).fit(FRAME).export(tmp_path, split=True)
    seg.export(tmp_path, split=True)
    assert sorted(path.name for path in tmp_path.glob("segment-*")) == [f"segment-{n}.csv" for n in range(3)]


@pytest.mark.parametrize("keys", [["customer_id"], ["customer_id", "color"]])
def test_a_named_pandas_index_is_written_with_the_rows(keys, tmp_path):
    frame = FRAME.to_pandas().set_index(keys)
    seg = Segmenter(describe=["left"]).fit(frame)
    seg.export(tmp_path)
    assert pl.read_csv(tmp_path / "rows.csv")[:, : len(keys)].equals(FRAME.select(keys))
    assert seg.n_features_in_ == frame.shape[1]


def test_an_array_that_changed_after_the_fit_is_refused(tmp_path):
    X = FRAME.select("age", "spend").to_numpy()
    seg = Segmenter().fit(X)
    np.random.default_rng(0).shuffle(X)
    with pytest.raises(ValueError, match="changed after it was read"):
        seg.export(tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_that_changed_after_the_fit_is_written_as_it_was(library, tmp_path):
    frame = FRAME.to_pandas() if library == "pandas" else FRAME.clone()
    seg = Segmenter().fit(frame)
    (frame.loc if library == "pandas" else frame)[0, "spend"] = -1.0
    seg.export(tmp_path)
    assert pl.read_csv(tmp_path / "rows.csv")["spend"].equals(FRAME["spend"])


def test_a_locked_file_leaves_all_the_old_results(seg, tmp_path, monkeypatch):
    def replace(source, target, move=os.replace):
        if tmp_path / "rows.csv" in (Path(source), Path(target)):
            raise PermissionError(13, "Access is denied")
        move(source, target)

    seg.export(tmp_path, split=True)
    before = contents(tmp_path)
    other = Segmenter(2).fit(FRAME)
    with monkeypatch.context() as patch, pytest.raises(PermissionError, match="open in another program"):
        patch.setattr(os, "replace", replace)
        other.export(tmp_path, workbook=True)
    assert contents(tmp_path) == before
    other.export(tmp_path)
    assert "segment-0.csv" not in contents(tmp_path)


def test_what_a_killed_run_left_is_cleared_but_not_what_a_live_one_is_writing(seg, tmp_path):
    (left := tmp_path / ".unfinished-0badf00d").mkdir()
    (left / "model.somscape").touch()
    with output_folder(tmp_path) as live:
        assert stat.S_IMODE(live.stat().st_mode) == stat.S_IMODE(0o777 & ~current_umask())
        seg.export(tmp_path)
        assert live.exists()
    assert not list(tmp_path.glob(".unfinished*"))


def current_umask():
    os.umask(mask := os.umask(0))
    return mask


class OwnMap(SOM):
    pass


def test_a_users_own_map_gets_all_but_the_model_file(tmp_path):
    with pytest.warns(UserWarning, match="No model.somscape was written.*OwnMap"):
        Segmenter(3, map=OwnMap((6, 6)), describe=["left"]).fit(FRAME).export(tmp_path)
    assert {"report.html", "rows.csv", "summary.json"} < set(contents(tmp_path))
    assert pl.read_csv(tmp_path / "rows.csv")["segment"].to_list() == KIND.tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_gets_an_error_and_does_not_hang(seg, tmp_path):
    def work():
        for call in (
            lambda: seg.profiles_,
            lambda: seg.export(tmp_path),
            lambda: seg.to_html(tmp_path / "a"),
        ):
            with pytest.raises(RuntimeError, match="spawn"):
                call()

    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    worker.join(120)
    assert worker.exitcode == 0


def test_a_notebook_always_gets_a_plain_summary(seg, monkeypatch):
    name = seg.segments_[0].name
    assert name in seg._repr_html_().partition("</iframe>")[2]
    with sklearn.config_context(display="text"):
        assert list(bundle := seg._repr_mimebundle_()) == ["text/plain"] and name in bundle["text/plain"]
    monkeypatch.setattr(payload, "MAX_UNITS", 3)
    assert "<iframe" not in (html := seg._repr_html_()) and name in html
    assert "units of" in seg.map_._repr_html_()


def test_the_table_that_was_mapped_is_not_replaced_though_somscape_wrote_it(seg, tmp_path):
    seg.export(tmp_path, split=True)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="is being read"):
        Segmenter().fit(tmp_path / "segment-0.csv").export(tmp_path)
    assert contents(tmp_path) == before


def test_a_loaded_model_brings_its_own_rows_up_to_date(seg, tmp_path):
    seg.export(tmp_path)
    load(tmp_path / "model.somscape").merge([0, 2]).export(tmp_path)
    rows = pl.read_csv(tmp_path / "rows.csv")
    assert rows["segment"].to_list() == (KIND == 1).astype(int).tolist() and rows["spend"].equals(
        FRAME["spend"]
    )
