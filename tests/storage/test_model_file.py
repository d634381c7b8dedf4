import contextlib
import errno
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from somscape import SOM, Settings, load
from somscape.storage import model_file
from somscape.storage.schemas import SCHEMAS

X = np.random.default_rng(0).random((50, 3))
FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("v*/*.somscape"))


@pytest.fixture
def path(tmp_path):
    SOM((3, 4)).fit(X).save(tmp_path / "map.somscape")
    return tmp_path / "map.somscape"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer


def with_array(path, keys, array, **options):
    files = members(path)
    node = json.loads(files["somscape.json"])["model"]
    for key in keys:
        node = node["state"][key]
    np.save(buffer := io.BytesIO(), array, **options)
    return zipped(files | {f"{node['array']}.npy": buffer.getvalue()})


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_kept_file_opens_and_saves_again(fixture, tmp_path):
    model = load(fixture)
    assert fixture.stem.replace("Reading", "TableSchema") == type(model).__name__
    model_file.save(model, tmp_path / "again")
    assert vars(load(tmp_path / "again")).keys() == vars(model).keys()


@pytest.mark.parametrize(
    ("keys", "array"),
    [
        (["codebook_"], np.zeros((12, 2))),
        (["codebook_"], np.zeros((12, 3), np.float32)),
        (["codebook_"], np.full((12, 3), np.nan)),
        (["codebook_"], np.array([print], object)),
        (["labels_"], np.array([12])),
        (["geometry_", "edges"], np.array([[0, -1]])),
    ],
)
def test_arrays_that_do_not_fit_are_refused(path, keys, array):
    with pytest.raises(ValueError, match="damaged"):
        load(with_array(path, keys, array))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "upgrade somscape"),
        ('"som"', '"os.system"', "unknown class"),
        ('"som"', '"maps.SOM"', "unknown class"),
        ('"metric"', '"distance"', "no attribute distance"),
        ('"metric": "euclidean", ', "", "metric of its SOM is missing"),
        ('"hits_"', '"predict"', "no attribute predict"),
        ('"shape_": {"tuple": [3, 4]}', '"shape_": {"tuple": [30, 40]}', "does not fit"),
    ],
)
def test_a_changed_document_is_refused(path, old, new, message):
    files = members(path)
    with pytest.raises(ValueError, match=message):
        load(zipped(files | {"somscape.json": files["somscape.json"].replace(old.encode(), new.encode())}))


def test_an_array_cannot_claim_more_than_it_holds(path):
    files = members(path)
    files = {
        name: content.replace(b"(12, 3), }" + b" " * 9, b"(12000000000, 3), }")
        for name, content in files.items()
    }
    with pytest.raises(ValueError, match="not as long"):
        load(zipped(files))


def test_a_file_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(ValueError, match="past the limit"):
        load(path)


def test_random_damage_is_refused_or_harmless(path):
    rng, content, expected = np.random.default_rng(0), path.read_bytes(), load(path).predict(X)
    for trial in range(300):
        damaged = bytearray(content[: rng.integers(1, len(content))] if trial % 5 == 0 else content)
        damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        with contextlib.suppress(ValueError):
            assert (load(io.BytesIO(damaged)).predict(X) == expected).all()


def test_a_full_disk_leaves_the_earlier_file_whole(path, monkeypatch):
    def fill(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", fill)
    with pytest.raises(OSError, match="No space"):
        SOM().fit(X).save(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before


def test_an_attribute_with_no_key_is_not_dropped_in_silence(tmp_path):
    som = SOM((2, 2)).fit(X)
    som.colour_ = "red"
    with pytest.raises(ValueError, match="no place for the attribute colour_"):
        som.save(tmp_path / "map")


def test_a_file_names_no_class_and_no_private_attribute(path):
    document = members(path)["somscape.json"].decode()
    assert "SOM" not in document and '"_' not in document


def test_a_renamed_attribute_reads_the_same_file(tmp_path, monkeypatch):
    model_file.save(Settings(sheet="May"), tmp_path / "kept")
    schema = SCHEMAS["settings"]
    renamed = replace(schema, always=schema.always.replace("sheet", "sheet=worksheet"))
    monkeypatch.setitem(SCHEMAS, "settings", renamed)
    assert load(tmp_path / "kept").worksheet == "May"


def test_the_choice_of_output_is_kept(tmp_path):
    SOM((2, 2)).fit(X).set_output(transform="polars").save(tmp_path / "map")
    assert load(tmp_path / "map").transform(X).columns


def test_only_our_own_classes_are_saved(tmp_path):
    class Mine(SOM):
        pass

    with pytest.raises(ValueError, match="own classes"):
        Mine().fit(X).save(tmp_path / "map")
