import os
import shutil
import zipfile

import polars as pl
import pytest
from made_texts import collection, write_folder

from somscape import read_documents
from somscape.text import reading

TEXTS = collection(6)[0]
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def problems(documents):
    return {entry.name: entry.problem for entry in documents.entries if entry.problem}


@pytest.fixture
def folder(tmp_path):
    folder = write_folder(tmp_path / "notes", TEXTS[:3])
    write_folder(folder / "deeper", TEXTS[3:])
    write_folder(folder / ".git", ["hidden"])
    (folder / "copy.txt").write_bytes(b"\xef\xbb\xbf" + TEXTS[1].replace("\n", "\r\n").encode() + b"\r\n")
    (folder / "empty.txt").write_text(" \n")
    (folder / "photo.png").write_bytes(PNG)
    (folder / "plain.pdf").write_text("%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj")
    return folder


@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_odd_files_are_noted_and_the_rest_read(folder, encoding):
    (folder / "copy.txt").write_text(TEXTS[1])
    documents = read_documents(folder, encoding=encoding)
    assert documents.texts == TEXTS
    assert documents.names[2:4] == ["002.txt", "deeper/000.txt"]
    assert documents.notes() == [
        "Duplicate (1): copy.txt",
        "Empty (1): empty.txt",
        "Binary (2): photo.png, plain.pdf",
    ]


def test_a_zip_reads_like_its_folder(folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "notes")
    with zipfile.ZipFile(archive, "a") as more:
        more.writestr("__MACOSX/notes/._000.txt", b"\0\5")
    packed, plain = read_documents(archive), read_documents(folder)
    assert (packed.texts, packed.entries) == (TEXTS, plain.entries)


CZECH = "Řeka Bečva se ve čtvrtek vylila z břehů a zaplavila několik vesnic. Škody přesáhnou miliardu korun."
RUSSIAN = "В четверг река вышла из берегов и затопила несколько деревень. Ущерб превысит миллиард рублей."


@pytest.mark.parametrize(("text", "encoding"), [(CZECH, "cp1250"), (RUSSIAN, "cp1251"), (CZECH, "utf-16")])
def test_other_encodings_give_the_same_text_and_a_guess_is_shown(tmp_path, text, encoding):
    folder = write_folder(tmp_path / "notes", [text], encoding)
    guessed, told = read_documents(folder), read_documents(folder, encoding=encoding)
    assert guessed.texts == told.texts == [text]
    assert [encoding in note for note in guessed.notes()] == [True] * encoding.startswith("cp")
    assert told.notes() == []


def test_padding_does_not_make_a_text_binary(tmp_path):
    assert read_documents(write_folder(tmp_path / "notes", [f"{CZECH}\0"])).texts == [CZECH]


def test_a_file_in_another_encoding_than_the_named_one_is_noted(folder):
    assert problems(read_documents(folder, encoding="utf-8"))["photo.png"] == "not in the encoding"
    with pytest.raises(ValueError, match="no encoding"):
        read_documents(folder, encoding="klingon")


def test_links_and_pipes_are_not_opened(folder, tmp_path):
    (tmp_path / "private.txt").write_text("not for the report")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    documents = read_documents(folder)
    assert documents.texts == TEXTS
    assert {problems(documents)[name] for name in ("link.txt", "loop", "pipe")} == {"link or device"}


def test_a_name_that_is_not_utf_8_can_be_written(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.txt")).write_text("coffee")
    assert read_documents(tmp_path).names == ["caf\ufffd.txt"]


def test_a_damaged_member_is_noted_and_a_damaged_zip_refused(tmp_path):
    path = tmp_path / "notes.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.txt", "first text")
        archive.writestr("b.txt", "second text")
    path.write_bytes(path.read_bytes().replace(b"first", b"worst"))
    assert problems(read_documents(path)) == {"a.txt": "unreadable"}
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(ValueError, match="damaged"):
        read_documents(path)


def test_a_file_past_the_limit_is_noted_without_being_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "notes.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("huge.txt", b"a" * (reading.MAX_FILE_BYTES + 1))
    assert problems(read_documents(tmp_path / "notes.zip")) == {"huge.txt": "over 20 megabytes"}


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_DOCUMENTS", "documents"), ("MAX_TOTAL_BYTES", "GB of text")]
)
def test_a_collection_past_a_limit_is_refused(folder, table, monkeypatch, limit, message):
    monkeypatch.setattr(reading, limit, 5)
    for source in (folder, table):
        with pytest.raises(ValueError, match=f"{message}, which is the limit"):
            read_documents(source)


@pytest.fixture
def table(tmp_path):
    rows = {"key": [f"k{k}" for k in range(8)], "kind": ["a b c"] * 8, "body": [*TEXTS, None, TEXTS[0]]}
    pl.DataFrame(rows).write_csv(tmp_path / "notes.csv", separator=";")
    return tmp_path / "notes.csv"


def test_the_wordiest_column_of_a_table_is_taken(table):
    documents = read_documents(table)
    assert (documents.texts, documents.columns) == (TEXTS, ("body", None))
    assert problems(documents) == {"row 7": "empty", "row 8": "duplicate"}
    assert read_documents(table, name_column="key").names[0] == "k0"
    assert read_documents(table, column="kind").texts == ["a b c"]


def test_what_cannot_be_read_is_named(table, folder, tmp_path):
    (tmp_path / "numbers.csv").write_text("x,y\n1,2\n3,4\n")
    for source, options, message in [
        (table, {"column": "bdy"}, "body"),
        (table, {"like": ("review", None)}, "lacks the column 'review'"),
        (folder, {"column": "body"}, "is a folder"),
        (tmp_path / "numbers.csv", {}, "no column of text"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_documents(source, **options)
