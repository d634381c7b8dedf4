"""Who is answered, what is read, and what is left behind."""

import gzip
import re
import signal
import subprocess
import sys
import tempfile

import httpx
import pytest
from visiting import Visitor

from somscape.studio import Studio, guard, workspace

TABLE = b"a,b\n1.5,2.5\n2.5,1.1\n7.5,9.1\n8.2,9.9\n"


def root(studio):
    return str(httpx.URL(studio.url).copy_with(path="/"))


def test_it_listens_on_loopback_only(studio, visitor):
    assert visitor.get("").status_code == 200
    assert [s.getsockname()[0] for server in studio._server.servers for s in server.sockets] == ["127.0.0.1"]


def test_every_address_needs_this_launchs_token(studio, visitor):
    with Studio() as other:
        foreign = httpx.URL(other.url).path.lstrip("/")
    for prefix in ("", "wrong/", "ž/", foreign):
        for path in ("", "events", "runs/1/explorer"):
            assert visitor.get(root(studio) + prefix + path).status_code == 403
        assert visitor.post(root(studio) + prefix + "sample", json={"name": "ring"}).status_code == 403
    assert visitor.news()["data"] is None


def test_the_ticket_works_once(studio, visitor):
    assert visitor.get(studio.ticket_url).headers["location"] == studio.url
    assert visitor.get(studio.ticket_url).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "site.invalid"},
        {"origin": "http://site.invalid"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1"},
    ],
)
def test_another_host_or_origin_is_refused(visitor, headers):
    assert visitor.post("sample", json={"name": "ring"}, headers=headers).status_code == 403
    assert visitor.news()["data"] is None


def test_its_own_origin_is_answered_and_never_cached_or_framed(studio, visitor):
    response = visitor.post("sample", json={"name": "ring"}, headers={"origin": root(studio).rstrip("/")})
    assert response.status_code == 200
    assert (response.headers["cache-control"], response.headers["x-frame-options"]) == ("no-store", "DENY")


def test_bodies_are_limited(visitor, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", len(TABLE))
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 20)
    assert visitor.upload("t.csv", TABLE).status_code == 200
    assert "somscape studio FILE" in visitor.upload("u.csv", TABLE + b"1,1\n").json()["message"]
    assert visitor.upload("u.csv", iter([TABLE])).status_code == 411
    assert visitor.post("sample", json={"name": "x" * 20}).status_code == 413
    assert visitor.news()["data"]["title"] == "t.csv"


def test_a_name_is_never_a_path(visitor, tmp_path):
    (mine := tmp_path / "mine.csv").write_bytes(b"secret\n1\n2\n")
    for name in (str(mine), "../../mine.csv", "..\\mine.csv"):
        assert visitor.upload(name, TABLE).status_code == 200
        data = visitor.news()["data"]
        assert (data["title"], data["size"]) == ("mine.csv", 4)
    assert mine.read_bytes() == b"secret\n1\n2\n"
    assert "must be one of" in visitor.refusal("sample", name=str(mine))
    assert visitor.upload("..", TABLE).status_code == visitor.upload("ž" * 300, TABLE).status_code == 200


def test_uploads_last_as_long_as_they_are_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Studio() as studio, Visitor(studio.url) as visitor:
        visitor.upload("trained.csv", TABLE)
        run = visitor.train()
        visitor.file(run, "results")
        visitor.upload("passing.csv", TABLE)
        visitor.upload("refused.csv", b"")
        visitor.upload("refused.somscape", TABLE)
        visitor.upload("open.csv", TABLE)
        assert {path.name for path in tmp_path.rglob("*.*")} == {"trained.csv", "open.csv"}
    assert not list(tmp_path.iterdir())


def test_runs_are_limited(visitor, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_RUNS", 2)
    visitor.upload("t.csv", TABLE)
    first, _ = visitor.train(), visitor.train()
    assert "Remove one" in visitor.refusal("runs", model="som", options={}, pace="full")
    visitor.control(first["number"], "remove")
    assert visitor.train()["number"] == 3


def test_mistaken_requests_get_a_message(visitor):
    assert "first" in visitor.refusal("runs", model="som", options={}, pace="full")
    assert "no run 7" in visitor.refusal("runs/7/control", action="pause")
    assert "incomplete" in visitor.refusal("runs", model=3)


def test_a_taken_port_or_a_missing_file_is_refused(studio, tmp_path):
    with pytest.raises(ValueError, match="is taken"):
        Studio(port=httpx.URL(studio.url).port)
    with pytest.raises(FileNotFoundError):
        Studio(tmp_path / "absent.csv")


@pytest.mark.skipif(sys.platform == "win32", reason="Signals cannot be sent there.")
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)])
def test_the_command_ends_cleanly_with_a_stream_open_and_a_run_paused(tmp_path, monkeypatch, ending, status):
    (table := tmp_path / "t.csv.gz").write_bytes(gzip.compress(TABLE))
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    command = [sys.executable, "-m", "somscape", "studio", str(table)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Visitor(re.search(r"http\S+", process.stdout.readline())[0]) as visitor:
                visitor.start(paused=True)
                stream = visitor.watch()
                assert next(news for news in stream if news["frame"])["data"]["title"] == "t.csv.gz"
                process.send_signal(ending)
                assert process.wait(60) == status
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert not list(temporary.iterdir())
