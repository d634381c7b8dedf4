import pytest

from somscape.tables import Settings, limits, open_table


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def opened(saved):
    """Open text or bytes as a table, with these settings."""
    return lambda content, like=None, **options: open_table(saved(content), Settings(**options), like)


@pytest.fixture
def streamed(monkeypatch):
    """Make small tables take the path of huge ones: many batches, and every value on disk."""
    for name, size in {
        "BATCH_BYTES": 16_000,
        "BATCH_CELLS": 8_000,
        "SPAN_ROWS": 300,
        "MEMORY_BYTES": 0,
    }.items():
        monkeypatch.setattr(limits, name, size)
    monkeypatch.setattr("somscape.tables.encoder._CACHED_BYTES", 0)
