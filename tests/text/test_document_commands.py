import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from made_texts import collection, write_folder
from typer.testing import CliRunner

from somscape import SOM, load
from somscape.cli import app

TEXTS = collection(60)[0]
MODEL = "notes-map/model.somscape"


def run(line, **options):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False, **options).stdout


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_folder(Path("notes"), [*TEXTS, TEXTS[4], "", "zebra"])


def test_every_file_has_a_line_and_odd_ones_a_note(notes):
    (notes / "=1+1").write_text("goal striker \x1b[31m")
    printed = run("documents notes --topics 3")
    rows = pl.read_csv("notes-map/documents.csv")
    assert rows["document"].to_list() == [*(f"{k:03}.txt" for k in range(63)), "'=1+1"]
    assert rows["unit"][:60].to_list() == load(MODEL).labels_[:60].tolist()
    assert rows["unit"][60:63].to_list() == [rows["unit"][4], None, None]
    assert rows["note"][60:63].to_list() == ["duplicate of 004.txt", "empty", "no word of the map"]
    assert "Duplicate (1): 060.txt" in printed and "Empty (1): 061.txt" in printed
    assert "\x1b" not in run(f"search {MODEL} goal striker")


def test_search_prints_names_and_snippets():
    run("documents notes")
    printed = run(f"search {MODEL} ref7 giraffe")
    assert "007.txt" in printed and " ".join(TEXTS[7].split())[:50] in printed
    assert "Not in any document: giraffe" in printed
    answer = json.loads(run(f"search {MODEL} - --json -n 3", input=TEXTS[9]))
    assert (len(answer["documents"]), answer["documents"][0]["name"]) == (3, "009.txt")
    with pytest.raises(ValueError, match="No document holds"):
        run(f"search {MODEL} giraffe")


def test_search_refuses_another_kind_of_model():
    SOM.from_codebook([[0.0], [1.0]], shape=2).save("som.somscape")
    with pytest.raises(ValueError, match="holds a SOM"):
        run("search som.somscape goal")


def test_apply_places_files_as_the_first_run_did():
    run("documents notes --method categories")
    assert "Placed 61 of 63" in run(f"apply {MODEL} notes --out again.csv")
    assert Path("again.csv").read_text() == Path("notes-map/documents.csv").read_text()
    assert "Placed 2 of 2" in run(f"apply {MODEL} notes/000.txt notes/001.txt --out two.csv")


def test_a_table_keeps_its_rows_and_apply_reads_the_same_column():
    table = pl.DataFrame(
        {"topic": range(61), "short": [*(text[:60] for text in TEXTS), None], "long": [*TEXTS, "x y"]}
    )
    table.write_csv("notes.csv")
    run("documents notes.csv --column short")
    rows = pl.read_csv("notes-map/documents.csv")
    assert rows.select(table.columns).equals(table)
    assert rows["somscape_topic"].to_list() == [*load(MODEL).topics_, None]
    run(f"apply {MODEL} notes.csv --out again.csv")
    assert pl.read_csv("again.csv").equals(rows)


def test_results_among_the_documents_are_not_read_next_time(notes, monkeypatch):
    monkeypatch.chdir(notes)
    assert run("documents .") == run("documents .")
    assert Path("notes-map/report.html").exists()


def test_the_language_is_told_or_given():
    assert "Language: en." in run("documents notes")
    assert "Language: de, cs." in run("documents notes --language de,cs")
    assert "Too short to be sought as words: 1" in run(f"search {MODEL} goal 1")
    with pytest.raises(ValueError, match="language must be auto, or among"):
        run("documents notes --language klingon")


def test_stop_words_come_from_a_file():
    Path("stops.txt").write_text("Goal\nbank\n")
    run("documents notes --stop-words stops.txt")
    assert load(MODEL).predict(["goal bank"]).tolist() == [-1]


def test_a_folder_with_no_texts_says_what_it_held():
    write_folder(Path("blank"), ["", " "])
    with pytest.raises(ValueError, match=r"at least 2 documents.*Empty \(2\)"):
        run("documents blank")
    assert not Path("blank-map").exists()
