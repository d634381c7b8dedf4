"""SQLite, DuckDB and a real PostgreSQL, each of which takes a frame as a table and runs a query."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pytest

POSTGRES_TYPES = {
    pl.String: "text",
    pl.Boolean: "boolean",
    pl.Int64: "bigint",
    pl.Float64: "double precision",
    pl.Date: "date",
    pl.Time: "time",
    pl.Duration: "interval",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class SQLite:
    dialect = "sqlite"

    def __init__(self, connection):
        self.connection = connection

    def load(self, frame, name="t"):
        temporal = pl.selectors.temporal() - pl.selectors.duration()
        frame = frame.with_columns(temporal.cast(pl.String))
        rows = [[str(cell) if hasattr(cell, "days") else cell for cell in row] for row in frame.rows()]
        self.rows(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.rows(f"CREATE TABLE {quoted(name)} ({', '.join(map(quoted, frame.columns))})")
        self.connection.executemany(
            f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * frame.width)})", rows
        )

    def rows(self, query):
        return self.connection.execute(query).fetchall()


class DuckDB(SQLite):
    dialect = "duckdb"

    def load(self, frame, name="t"):
        self.connection.register("given", frame.to_arrow())
        self.rows(f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM given")


class PostgreSQL(SQLite):
    dialect = "postgres"

    def load(self, frame, name="t"):
        def kind(dtype):
            if dtype == pl.Datetime:
                return "timestamptz" if dtype.time_zone else "timestamp"
            return POSTGRES_TYPES[dtype.base_type()]

        columns = ", ".join(f"{quoted(column)} {kind(dtype)}" for column, dtype in frame.schema.items())
        self.connection.execute(
            f"DROP TABLE IF EXISTS {quoted(name)}; CREATE TABLE {quoted(name)} ({columns})"
        )
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)


@contextmanager
def postgres_server():
    """A server of our own, which listens only on a socket in a temporary folder."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not any(found):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    tools = Path(next(filter(None, found))).resolve().parent
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *options):
            subprocess.run(
                [tools / tool, "-D", f"{folder}/data", *options],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        try:
            with psycopg.connect(
                host=folder, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "postgres":
        with postgres_server() as connection:
            yield PostgreSQL(connection)
    elif request.param == "duckdb":
        with duckdb.connect() as connection:
            yield DuckDB(connection)
    else:
        with closing(sqlite3.connect(":memory:")) as connection:
            yield SQLite(connection)
