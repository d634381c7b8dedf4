import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from somscape import SOM, Segmenter, load, read_table, train
from somscape.tables import as_table, vector_coder

pytestmark = pytest.mark.filterwarnings("ignore::somscape.notes.ReadingWarning")
RNG = np.random.default_rng(0)
KINDS = np.arange(240) % 3
# Only four numbers part the kinds. Standardized one by one, they would drown among the others.
VECTORS = np.hstack([np.eye(4)[KINDS], np.zeros((240, 60))]) + RNG.normal(0, 0.05, (240, 64))
TABLE = pl.DataFrame(
    {
        "subject": np.array(["sport", "food", "money"])[KINDS],
        "embedding": VECTORS,
        "coin": RNG.choice(["heads", "tails"], 240),
    }
)
LISTS = TABLE.with_columns(pl.col("embedding").arr.to_list())


def in_file(name, write):
    def make(folder):
        write(folder / name)
        return folder / name

    return make


FORMS = {
    "polars": lambda _: TABLE,
    "lists": lambda _: LISTS,
    "short lists": lambda _: LISTS.with_columns(pl.col("embedding").list.head(10)),
    "pandas": lambda _: pd.DataFrame(TABLE.to_dict(as_series=False)),
    "pandas arrays": lambda _: TABLE.to_pandas(),
    "parquet": in_file("t.parquet", LISTS.write_parquet),
    "jsonl": in_file("t.jsonl", LISTS.write_ndjson),
    "csv": in_file(
        "t.csv", lambda path: pd.DataFrame(TABLE.to_dict(as_series=False)).to_csv(path, index=False)
    ),
    "parts": lambda _: [TABLE[:100], TABLE[100:]],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_list_column_forms_the_segments_and_the_others_name_them(form, tmp_path):
    X = FORMS[form](tmp_path)
    seg = Segmenter(3).fit(X)
    assert seg.encoding_.names == ["embedding"]
    assert adjusted_rand_score(KINDS, seg.labels_) == 1
    assert all(
        subject in seg.segments_[seg.labels_[row]].name for row, subject in enumerate(TABLE["subject"][:3])
    )
    assert np.array_equal(seg.predict(X), seg.labels_)


@pytest.fixture(scope="module")
def seg():
    return Segmenter(3).fit(TABLE)


def test_one_scale_keeps_the_vectors_own_distances(seg):
    features = seg.encoding_.source(seg.table_).rows(0, 240).values
    ratios = pdist(features) / pdist(VECTORS)
    assert np.ptp(ratios) < 1e-4 and np.isclose(features.var(axis=0).sum(), 1)
    means = seg.mean_vectors("embedding")
    assert np.allclose(means[seg.labels_[0]], VECTORS[KINDS == 0].mean(axis=0), atol=1e-5)


def test_the_results_repeat_and_the_model_is_stored(seg, tmp_path):
    seg.export(tmp_path, workbook=True)
    assert pl.read_csv(tmp_path / "rows.csv").columns[:3] == ["subject", "coin", "segment"]
    again = Segmenter(settings=tmp_path / "settings.toml").fit(TABLE)
    assert [each.name for each in again.segments_] == [each.name for each in seg.segments_]
    loaded = load(tmp_path / "model.somscape")
    assert np.array_equal(loaded.apply(LISTS.select("embedding")).labels, seg.labels_)
    loaded.apply(TABLE).to_html(tmp_path / "changes.html")
    assert loaded.merge([0, 1]).segments_[0].name.startswith(("like row", "segment"))
    assert "sport" in " ".join(each.name for each in again.split(0).segments_)
    assert seg.impute(TABLE).height == 240
    assert np.allclose(read_table(TABLE)["embedding"].to_numpy(), VECTORS)


def test_missing_vectors_have_no_segment_and_other_lengths_are_refused(seg):
    rows = pl.DataFrame({"embedding": [VECTORS[0].tolist(), None, []]})
    assert seg.predict(rows).tolist() == [seg.labels_[0], -1, -1]
    with pytest.raises(ValueError, match="has 40 values, but the model was made from 64"):
        seg.predict(pl.DataFrame({"embedding": VECTORS[:, :40]}))
    with pytest.raises(ValueError, match="all of one length"):
        seg.predict(pl.DataFrame({"embedding": [[1.0], [1.0, 2.0]]}))
    with pytest.raises(ValueError, match="infinite"):
        Segmenter().fit(pl.DataFrame({"embedding": VECTORS + np.inf}))


def test_what_only_looks_like_vectors_is_left_as_it_was():
    table = as_table(pl.DataFrame({"band": ["[0, 10]", "[10, 20]"] * 9, "tags": [[1], [2, 3]] * 9}))
    assert not table.vectors


def test_a_short_vector_is_one_column_among_others():
    table = TABLE.with_columns(place=VECTORS[:, :2]).drop("embedding")
    assert Segmenter(3).fit(table).encoding_.names == ["subject", "coin", "place"]


def test_what_cannot_take_vectors_says_so(seg):
    with pytest.raises(ValueError, match="vectors"):
        seg.to_sql("t")
    with pytest.raises(ValueError, match="holds vectors"):
        Segmenter(prepare={"missing": "mean"}).fit(TABLE)
    assert len(train(TABLE, "coin", model="linear").predict(TABLE.select("subject"))) == 240


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("most", [1024, 20])
def test_a_sparse_matrix_is_one_block_named_by_typical_rows(metric, most, monkeypatch, tmp_path):
    monkeypatch.setattr(vector_coder, "MOST_FEATURES", most)
    matrix = sparse.csr_matrix(np.where(abs(VECTORS) > 0.08, VECTORS, 0))
    seg = Segmenter(3, map=SOM(metric=metric)).fit(matrix)
    assert adjusted_rand_score(KINDS, seg.labels_) == 1
    assert [each.name for each in seg.segments_] == [
        f"like row {each.typical[0] + 1}" for each in seg.segments_
    ]
    seg.export(tmp_path)
    loaded = load(tmp_path / "model.somscape")
    for rows in (matrix.tocoo(), matrix.toarray()):
        assert np.array_equal(loaded.predict(rows), seg.labels_)
