"""From bytes to text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer

from somscape.tables import limits
from somscape.wording import quote

HEAD_CHARS = 2**15
_SAMPLE_BYTES = 2**20
# What today's programs save. With all of Python's codecs to choose from, a few accents often fit a rare one.
_ENCODINGS = (
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "iso8859_2", "koi8_r"),
    *("cp932", "gb18030", "big5", "cp949"),
)


def find_encoding(data: bytes, given: str | None = None) -> str | None:
    """The encoding given, or else the one that charset-normalizer finds; None if the bytes are no text."""
    if given is None:
        # The library ranks valid UTF-8 below a code page if its scripts are mixed.
        if b"\0" not in data and data.decode(errors="ignore").encode() == data:
            return "utf-8"
        match = charset_normalizer.from_bytes(data, cp_isolation=list(_ENCODINGS)).best()
        if match is None:
            return None
        given = match.encoding
    try:
        "".encode(given)
    except LookupError:
        raise ValueError(f"There is no encoding {quote(given)}. Try utf-8, cp1252 or cp1250.") from None
    name = codecs.lookup(given).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def decode(data: bytes, encoding: str | None = None) -> str | None:
    """Bytes as text without a byte-order mark; None if they are no text.

    Examples
    --------
    >>> decode("Plzeň".encode("utf-16"))
    'Plzeň'
    """
    found = find_encoding(data, encoding)
    try:
        return None if found is None else data.decode(found).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(f"The text is not all {found}. Name its --encoding.") from error


@dataclass
class TextFile:
    """A text file of any size, and its encoding."""

    path: Path
    title: str
    encoding: str

    @classmethod
    def of(cls, path: Path, title: str, encoding: str | None) -> "TextFile":
        """The file in the encoding given or found."""
        found = find_encoding(b"" if encoding else _telling_bytes(path), encoding)
        if found is None:
            raise _no_table(title)
        return cls(path, title, found)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text, with line ends as they are and no byte-order mark."""
        try:
            with self.path.open(encoding=self.encoding, newline="") as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeError as error:
            raise self.wrong_encoding() from error

    def blocks(self, sizes: Iterable[int]) -> Iterator[tuple[bytes, bool]]:
        """The text as UTF-8 in blocks of about these sizes, each with whether it is the last."""
        with self.open() as text, self.path.open("rb") as raw:
            raw.seek(3 * (raw.read(3) == codecs.BOM_UTF8))
            for size in sizes:
                block = raw.read(size) if self.encoding == "utf-8" else text.read(size)
                yield block.encode() if isinstance(block, str) else block, len(block) < size
                if len(block) < size:
                    return

    def line_too_long(self) -> ValueError:
        """The error for a line past the limit."""
        return ValueError(f"{self.title} has a line past the limit of {limits.MAX_LINE_CHARS:,} characters.")

    def wrong_encoding(self) -> ValueError:
        """The error for bytes that the encoding does not have."""
        return ValueError(f"{self.title} is not all {self.encoding} text. Name its --encoding.")

    def lines(self, text: TextIO) -> Iterator[str]:
        """The lines that are left in `text`."""
        while line := text.readline(limits.MAX_LINE_CHARS):
            if len(line) == limits.MAX_LINE_CHARS:
                raise self.line_too_long()
            yield line

    def head(self) -> str:
        """About the first `HEAD_CHARS` characters."""
        with self.open() as text:
            head = text.read(HEAD_CHARS) + text.readline(limits.MAX_LINE_CHARS) + text.readline(2**20)
        if (
            len(re.findall("\0+", head)) > len(head) / 8
            or len(re.findall("[\1-\10\16-\31]", head)) > len(head) / 100
        ):
            raise _no_table(self.title)
        return head


def _no_table(title: str) -> ValueError:
    return ValueError(f"{title} is not a table that somscape reads. If it is text, name its --encoding.")


def _telling_bytes(path: Path) -> bytes:
    """The sample from which to tell a file's encoding: its first lines that are not plain ASCII."""
    with path.open("rb") as file:
        first = block = file.read(_SAMPLE_BYTES)
        if first.startswith((codecs.BOM_LE, codecs.BOM_BE)) or b"\0" in first[:8]:  # UTF-16 or UTF-32
            return first
        while block and block.isascii():
            block = file.read(_SAMPLE_BYTES)
        block += file.readline(limits.MAX_LINE_CHARS)
    lines = (line for line in block.replace(b"\0", b"").splitlines() if not line.isascii())
    return b"\n".join(islice(lines, 2_000))
