"""Populations of cells, and rows that come from several files."""

import numpy as np
import polars as pl
import pytest
from made_cells import MARKERS, SPILLOVER, fcs_file, flow_file, stains
from made_tables import customers
from numpy.testing import assert_allclose

from somscape import Segmenter, load, plots, read_table, reports
from somscape.segments.explain.markers import gate, population_names
from somscape.segments.findings import Histogram

SHARES = {"a.fcs": (0.7, 0.2, 0.1), "b.fcs": (0.3, 0.4, 0.3)}
NAMES = ["CD3+ CD4+ CD8-", "CD3+ CD8+ CD4-", "CD19+ CD3-"]


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    parts = [stains(600, shares, seed) for seed, shares in enumerate(SHARES.values())]
    for name, (signals, _) in zip(SHARES, parts, strict=True):
        (folder / name).write_bytes(flow_file(signals @ SPILLOVER))
    signals, kinds = map(np.concatenate, zip(*parts, strict=True))
    return Segmenter().fit(folder / "*.fcs"), folder, signals, kinds


def test_populations_are_found_and_named_by_marker(experiment):
    seg, _, signals, kinds = experiment
    assert [segment.name for segment in seg.segments_] == NAMES
    assert seg.labels_.tolist() == kinds.tolist()
    true = [np.median(np.arcsinh(signals[kinds == kind] / 150), axis=0) for kind in range(3)]
    assert_allclose(seg.medians_.select(MARKERS.values()).to_numpy(), true, atol=0.05)


def test_shares_by_sample_survive_saving_and_follow_edits(experiment, tmp_path):
    seg, folder, _, kinds = experiment
    counts = [np.bincount(part).tolist() for part in np.split(kinds, 2)]
    seg.export(tmp_path)
    assert pl.read_csv(tmp_path / "rows.csv")["sample"].to_list() == ["a.fcs"] * 600 + ["b.fcs"] * 600
    assert pl.read_csv(tmp_path / "sample-shares.csv")["rows"].to_list() == counts[0] + counts[1]
    assert "[columns.sample]" not in (tmp_path / "settings.toml").read_text()
    loaded = load(tmp_path / "model.somscape")
    assert loaded.apply(folder / "*.fcs").sample_shares.equals(loaded.sample_shares_)
    assert loaded.apply(folder / "a.fcs").sample_shares is None
    loaded.merge([0, 1])
    assert loaded.segments_[0].name == "CD3+ CD19-"
    assert_allclose(loaded.sample_shares_["share"][0], 1 - counts[0][2] / 600)


def test_the_report_and_the_plots_show_medians_and_samples(experiment, browse):
    seg = experiment[0]
    medians = seg.medians_.select(MARKERS.values()).to_numpy()
    page = browse(reports.segmenter_page(seg))
    shown = page.get_by_test_id("marker-median").locator("text").all_text_contents()
    assert_allclose(np.array(shown, float), medians.T.ravel(), atol=0.06)
    assert f"{seg.sample_shares_['share'][0]:.1%}" in page.get_by_test_id("sample-shares").text_content()
    page.get_by_test_id("color-by-sample").click()
    assert "b.fcs" in page.locator("#map").text_content()
    assert_allclose(plots.markers(seg).images[0].get_array(), medians)
    assert_allclose(
        [bar.get_width() for bar in plots.samples(seg).containers[0]], seg.sample_shares_["share"][::3]
    )


def test_a_table_of_raw_values_takes_the_arcsinh_scale(experiment):
    _, folder, signals, kinds = experiment
    frame = pl.DataFrame(signals, list(MARKERS.values()), orient="row")
    seg = Segmenter(prepare={"scale": "arcsinh"}).fit(frame)
    assert [segment.name for segment in seg.segments_] == NAMES
    assert seg.predict(frame).tolist() == kinds.tolist()
    assert_allclose(seg.table_.values("CD3"), np.arcsinh(signals[:, 0] / 150))
    with pytest.raises(ValueError, match="on that scale already"):
        Segmenter(prepare={"scale": "arcsinh"}).fit(folder / "a.fcs")


def test_mass_data_with_many_zeros(tmp_path):
    signals, _ = stains(900)
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.where(signals > 1_000, signals / 100, 0.4))
    channels = {f"Nd14{n}Di": f"14{n}Nd_{name}" for n, name in enumerate(MARKERS.values())}
    (tmp_path / "a.fcs").write_bytes(fcs_file(np.maximum(counts - rng.random(counts.shape), 0), channels))
    seg = Segmenter(3).fit(tmp_path / "a.fcs")
    assert [segment.name for segment in seg.segments_] == NAMES and seg.medians_["CD19"][0] == 0


def histogram(name, *groups):
    """Of a marker on as many units as there are groups, each a normal hump given by its mean, spread and size."""
    rng = np.random.default_rng(0)
    edges = np.arange(-4, 9, 0.2).round(1)
    counts = np.array([[*np.histogram(rng.normal(*group), edges)[0], 0] for group in groups])
    return Histogram(name, name, "number", "input", [], [], edges, counts)


@pytest.mark.parametrize(
    ("groups", "low", "high"),
    [
        ([(0, 0.6, 9_000), (5, 0.4, 100)], 2, 4),
        ([(0.5, 1.2, 5_000), (3.2, 0.7, 4_000)], 1.2, 2.4),
        ([(-1.3, 0.7, 5_000), (1.3, 0.7, 5_000)], 2.5, 5),
        ([(0, 0.5, 5_000)], 1, 2),
        ([(4, 0.5, 5_000)], -4, 2),
    ],
)
def test_gates(groups, low, high):
    assert low <= gate(histogram("CD3", *groups)) <= high


def test_populations_with_the_same_signs_are_graded():
    markers = [histogram("CD56", (6, 0.2, 500), (4, 0.2, 500), (0, 0.3, 500))]
    markers[0].counts[:2] += histogram("", (5, 0.8, 400)).counts
    assert population_names(markers, np.arange(3)) == ["CD56hi", "CD56lo", "CD56-"]


def test_files_of_any_format_keep_their_names(tmp_path):
    frame = customers(300)[0].with_columns(sample=pl.lit("mine"))
    paths = [tmp_path / "may" / "rows.csv", tmp_path / "june" / "rows.csv", tmp_path / "rest.parquet"]
    for path, rows in zip(paths, frame.iter_slices(100), strict=True):
        path.parent.mkdir(exist_ok=True)
        rows.write_csv(path) if path.suffix == ".csv" else rows.write_parquet(path)
    seg = Segmenter(3).fit(paths)
    assert seg.labels_.tolist() == Segmenter(3).fit(frame).labels_.tolist()
    assert read_table(paths).columns == frame.columns == seg.feature_names_in_.tolist()
    seg.export(tmp_path / "out")
    names = ["may/rows.csv", "june/rows.csv", f"{tmp_path.name}/rest.parquet"]
    assert (
        pl.read_csv(tmp_path / "out" / "rows.csv")["somscape_sample"].to_list()
        == np.repeat(names, 100).tolist()
    )
    again = Segmenter(3).fit(tmp_path / "out" / "rows.csv")
    assert again.encoding_.names == seg.encoding_.names
