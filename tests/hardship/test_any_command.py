"""What must hold for every command, whatever it is given and however it is cut short."""

import csv
import os
import re
import shlex
import signal
import subprocess
import sys
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from somscape import cli, load, penguins
from somscape.cli import terminal

resource = pytest.importorskip("resource", reason="needs POSIX")

BIRDS = penguins()[::4].with_columns(story=pl.format("the {} lives on {} island", "species", "island"))
WRITERS = {
    "map": "map t.csv --out out --split --workbook",
    "train": "train t.csv --target species --model linear --jobs 1 --out out/model.somscape",
    "compare": "compare t.csv --target species --models linear --jobs 1 --out out",
    "documents": "documents t.csv --out out",
}
APPLY = "apply out/model.somscape new.parquet --out scored.csv"
PROGRAM = [sys.executable, "-m", "somscape"]

every_writer = pytest.mark.parametrize("line", WRITERS.values(), ids=WRITERS)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in a folder that holds t.csv, and returns its message of failure, or 0."""
    monkeypatch.chdir(tmp_path)
    BIRDS.write_csv("t.csv")

    def call(line):
        terminal.console.cache_clear()
        monkeypatch.setattr(sys, "argv", ["somscape", *shlex.split(line)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        assert end.value.code == 0 or re.fullmatch("error: .+", end.value.code)
        return end.value.code

    return call


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def cells(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@every_writer
def test_a_file_with_nothing_to_learn_from_gets_one_line_and_leaves_nothing(run, line):
    for content in (b"", b"species,story\n", b"species,story\n,\n", b'species\n"a\n', bytes(range(256)) * 9):
        Path("t.csv").write_bytes(content)
        assert run(line) and list(snapshot()) == [Path("t.csv")], content


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("only = [[1]]", "columns cannot be"),
        ("a = " + "[" * 5000, "s.toml"),
        ("[map]\ncheckpoint = 1", "path of a file"),
        ("[map]\nepochs = true", "epochs must be"),
        ('[map]\nshortcut = "false"', "True or False"),
        ("[map]\nepochs = 99999999999999999999", "too large"),
        ("[map]\nshape = [1000, 1000]", "at most 100,000 units"),
        ("[columns.sex]\nweight = 1e60", "weight of 'sex'"),
        ("[prepare]\naggregate = 1", "no column '1'"),
    ],
    ids=range(9),
)
def test_a_mistake_in_the_settings_is_named(run, settings, words):
    Path("s.toml").write_text(settings)
    assert words in run("map t.csv --settings s.toml")


def test_a_date_can_be_a_code_for_missing(run):
    BIRDS.with_columns(seen=pl.date(pl.col("year"), 1, 1)).write_csv("t.csv")
    Path("s.toml").write_text("[columns.seen]\nmissing = [2007-01-01]")
    assert run("map t.csv --settings s.toml") == 0
    assert load("t-map/model.somscape").readings_[-1].missing == (BIRDS["year"] == 2007).sum()


@pytest.mark.parametrize("name", ["*", "^.*$", '=a"</script><img src=x>[/red]\x1b{0}'])
def test_any_name_and_any_level_stay_text(run, capsys, name):
    frame = BIRDS.with_columns(pl.col("island").replace("Dream", name + " here"))
    for column in ("island", "body_mass_g", "story"):
        frame.rename({column: name}).write_csv("t.csv")
        out = f"--out {column}"
        if column == "story":
            assert run(f"documents t.csv {out}") == 0
        else:
            assert run(f"map t.csv {out} --report-rows all-columns") == 0
            assert run(f"apply {column}/model.somscape t.csv --fill --out {column}/scored.csv") == 0
            assert load(f"{column}/model.somscape").impute("t.csv")[name].null_count() < 2
    assert "\x1b" not in capsys.readouterr().out
    assert not any("<img src=x" in page.read_text("utf-8") for page in Path().glob("*/report.html"))
    assert not any(cell[:1] == "=" for path in Path().glob("*/*.csv") for row in cells(path) for cell in row)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@every_writer
def test_a_file_name_need_not_be_utf8(run, line):
    name = Path("t.csv").rename(os.fsdecode(b"\xe8\xff.csv")).name
    assert run(line.replace("t.csv", name)) == 0


def test_a_very_long_first_row_is_a_row(run):
    Path("t.csv").write_text("size,note\n1.5," + "x" * 3_000_000 + "\n" + "2.5,y\n" * 30)
    assert run("map t.csv") == 0 and len(pl.read_csv("t-map/rows.csv")) == 31


@pytest.mark.parametrize("name", ["map", "train", "documents"])
def test_apply_matches_columns_by_name_and_refuses_those_that_changed(run, name):
    def apply(frame):
        frame.write_parquet("new.parquet")
        return run(APPLY) or [row[frame.width :] for row in cells("scored.csv")]

    assert run(WRITERS[name]) == 0
    assert apply(BIRDS[:, ::-1].with_columns(more=1)) == apply(BIRDS)
    assert "lacks" in apply(BIRDS.drop("body_mass_g", "story"))
    for other in ("heavy", date(2020, 1, 1)) if name != "documents" else ():
        assert "should hold numbers" in apply(BIRDS.with_columns(body_mass_g=pl.lit(other)))


@every_writer
def test_a_write_that_fails_leaves_the_earlier_results_whole(run, capsys, line):
    assert run(line) == 0
    before, limits = snapshot(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        message = run(f"{line} --seed 1")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in message and snapshot() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "kill"])
def test_a_signal_in_mid_write_leaves_the_earlier_results_whole(run, monkeypatch, number):
    assert run(WRITERS["map"]) == 0
    before = snapshot()
    monkeypatch.setattr("somscape.Segmenter.save", lambda *_: signal.raise_signal(number))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(SystemExit) as end:
            cli.main()
    finally:
        signal.signal(signal.SIGINT, handler)
    assert end.value.code == 128 + number and snapshot() == before


def test_results_are_written_though_no_one_reads_the_output_and_the_locale_is_ascii(run):
    BIRDS.rename({"island": "ostrůvek"}).write_csv("t.csv")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, "map", "t.csv"], stdout=writer, stderr=writer, env=ascii_only)
    os.close(writer)
    assert done.returncode == 0 and "ostrůvek" in cells("t-map/rows.csv")[0]


def test_the_standard_streams_may_be_closed(run, monkeypatch):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    assert run("map t.csv") == 0 and "is empty" in run("inspect -")
