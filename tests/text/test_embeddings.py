import os
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_texts import collection, write_folder
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from somscape import WEBSOM, load
from somscape.cli import app
from somscape.text import embedding

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# No two of these share a word that matters.
SENTENCES = [
    "The striker scored twice",
    "A goalkeeper saved the penalty",
    "Football fans cheered their team",
    "Referee Zbyszko stopped the soccer match",
    "Shares fell on the stock market",
    "The bank raised interest rates",
    "Investors fear inflation",
    "Quarterly profits beat economists' forecasts",
]
TEXTS = collection(60)[0]
GROUPS = np.arange(60) // 30  # Not the groups that the words make
VECTORS = np.eye(8)[GROUPS] + np.random.default_rng(0).normal(0, 0.1, (60, 8))


@pytest.fixture(scope="module")
def by_meaning():
    pytest.importorskip("sentence_transformers")
    try:
        embedding.embed([], MODEL)
    except ValueError as error:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(str(error))
    return WEBSOM(2, embeddings=MODEL).fit(SENTENCES)


def test_a_real_model_groups_and_finds_by_meaning_and_a_name_by_its_word(by_meaning, tmp_path):
    assert adjusted_rand_score(np.arange(8) // 4, by_meaning.topics_) == 1
    by_meaning.save(tmp_path / "model.somscape")
    for websom in (by_meaning, load(tmp_path / "model.somscape"), pickle.loads(pickle.dumps(by_meaning))):
        assert websom.predict_topics(["loans and mortgages", ""]).tolist() == [websom.topics_[5], -1]
        assert websom.search("loans and mortgages")[0] == 5
        assert websom.search("Zbyszko")[0] == 3
    assert len(pickle.dumps(by_meaning)) < 10**6


def test_the_command_takes_a_model_and_search_uses_it(by_meaning, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "notes", SENTENCES)
    run = CliRunner().invoke
    run(app, ["documents", "notes", "--embeddings", MODEL, "--no-open"], catch_exceptions=False)
    assert "005.txt" in run(app, ["search", "notes-map/model.somscape", "loans", "-n", "1"]).stdout


def test_a_stored_model_downloads_nothing_and_notices_another_model(by_meaning, monkeypatch):
    changed = pickle.loads(pickle.dumps(by_meaning))
    changed.embedding_.fingerprint = changed.embedding_.fingerprint[::-1]
    with pytest.raises(ValueError, match="no longer the model"):
        changed.search("loans")

    def absent(name, local):
        assert local
        raise OSError

    monkeypatch.setattr(embedding, "_load", absent)
    with pytest.raises(ValueError, match=f"hf download {MODEL}"):
        changed.search("loans")


def test_a_missing_extra_gives_the_line_that_installs_it(monkeypatch):
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r"somscape\[embeddings\]"):
        WEBSOM(embeddings=MODEL).fit(SENTENCES)


@pytest.mark.parametrize("wrap", [np.array, pl.Series, pd.DataFrame, lambda rows: pd.Series(list(rows))])
def test_given_vectors_form_the_map(wrap):
    websom = WEBSOM(2).fit(TEXTS, vectors=wrap(VECTORS))
    assert adjusted_rand_score(GROUPS, websom.topics_) == 1
    assert np.array_equal(websom.predict(TEXTS, vectors=VECTORS), websom.labels_)


def test_given_vectors_are_stored_and_search_works_with_or_without_one(tmp_path):
    vectors = np.ma.masked_array(VECTORS, np.arange(60).repeat(8) == 59)
    WEBSOM(2).fit(TEXTS, vectors=vectors).save(tmp_path / "model.somscape")
    websom = load(tmp_path / "model.somscape")
    websom.to_html(tmp_path / "map.html", TEXTS)
    assert websom.labels_[59] == -1
    assert websom.answer("ref7")["unit"] == websom.labels_[7]
    assert websom.search("zebra", vector=VECTORS[40])[0] == 40
    assert websom.search("ref7", vector=VECTORS[8])[:2].tolist() == [7, 8]
    with pytest.raises(ValueError, match="pass vectors="):
        websom.predict(TEXTS)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [(VECTORS[:5], r"shape \(60, features\)"), (VECTORS + np.inf, "infinity"), (VECTORS * 0, "missing")],
)
def test_bad_vectors_are_named(vectors, message):
    with pytest.raises(ValueError, match=message):
        WEBSOM().fit(TEXTS, vectors=vectors)
