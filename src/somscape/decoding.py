"""From bytes to text, for every reader."""

import codecs
import re
from itertools import islice
from typing import NamedTuple

from somscape.notes import AmbiguousError
from somscape.wording import quote

# What today's programs save. With all of Python's codecs to choose from, a few accents often fit a rare one.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257", "iso8859-2")
_OTHERS = ("cp1251", "cp1253", "cp1255", "cp1256", "koi8-r", "cp932", "gb18030", "big5", "cp949")
# Other scripts write whole words outside ASCII; Latin ones only add a letter or a sign here and there.
_OTHER_SCRIPT = re.compile(rb"(?<![A-Za-z])[\x80-\xff]{2}|^(?: [\xc0-\xff])+ $|(?:[\x81-\x9f][@-~]){3}")
_CELL = re.compile(rb'[^,;\t|"\r\n]+')
_MAX_CELLS = 2_000
# Under this confidence chardet has seen a few letters at most. How common each code page is then counts too,
# and a reading that does not lead the next one clearly is only a guess.
_LOW_CONFIDENCE = 0.1
_ODDS = {"cp1252": 1.8, "iso8859-2": 0.5, **dict.fromkeys(("cp1253", "cp1255", "cp1256", "cp1257"), 0.2)}
_CLEAR_LEAD = 1.4
_NO_CONFIDENCE = 0.005  # No lead counts against the commonest code page.


class Detection(NamedTuple):
    """The likeliest encoding of some bytes, or None if they are no text.

    If it is only a guess, `choices` holds it and its rivals, each with a cell as it reads there.
    """

    encoding: str | None
    choices: dict[str, str]

    def certain(self, title: str) -> str | None:
        """The encoding, unless it is only a guess: then an error that shows the choices."""
        if self.choices:
            raise AmbiguousError(
                f"{title} has too few accents to tell its encoding.", "encoding", self.choices
            )
        return self.encoding


def find_encoding(data: bytes, given: str | None = None) -> Detection:
    """The encoding given, or else the one that chardet finds in the different cells that are not ASCII.

    Examples
    --------
    >>> find_encoding("city\\nTromsø\\n".encode("cp1252")).encoding
    'cp1252'
    """
    if given is not None:
        return Detection(_codec(given), {})
    if is_wide(data):
        return _detect(data, [])
    cells = _telling_cells(data)
    return _detect(b" ".join([b"", *cells, b""]), cells) if cells else Detection("utf-8", {})


def decode(data: bytes, encoding: str | None = None, title: str = "The text") -> str | None:
    """Bytes as text without a byte-order mark; None if they are no text.

    Examples
    --------
    >>> decode("Plzeň".encode("utf-16"))
    'Plzeň'
    """
    found = find_encoding(data, encoding)
    if found.choices:
        readings = " or ".join(found.choices.values())
        raise ValueError(f"{title} may hold {readings}, for its encoding is unclear. Save it as UTF-8.")
    try:
        return None if found.encoding is None else data.decode(found.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(f"{title} is not all {found.encoding}. Save it as UTF-8.") from error


def well_formed(text: str) -> str:
    """Text that can be written: half an emoji, as JSON and Python allow, becomes the replacement character."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_wide(data: bytes) -> bool:
    """Whether bytes begin as UTF-16 or UTF-32 do, and so cannot be cut into lines and cells."""
    return b"\0" in data[:8] or data.startswith((codecs.BOM_LE, codecs.BOM_BE))


def _telling_cells(data: bytes) -> list[bytes]:
    """Digits, English names and repeats would only drown the few letters that tell."""
    lines = () if data.isascii() else data.replace(b"\0", b"").splitlines()
    cells = (
        cell for line in lines if not line.isascii() for cell in _CELL.findall(line) if not cell.isascii()
    )
    return list(islice(dict.fromkeys(islice(cells, 20 * _MAX_CELLS)), _MAX_CELLS))


def _detect(sample: bytes, cells: list[bytes]) -> Detection:
    import chardet

    encodings = [*_UNICODE, *_LATIN, *(_OTHERS if _OTHER_SCRIPT.search(sample) else ())]
    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=encodings, compat_names=False)
    scores = {_codec(guess["encoding"]): guess["confidence"] for guess in found if guess["encoding"]}
    best = next(iter(scores), None)
    if best is None or scores[best] >= _LOW_CONFIDENCE:
        return Detection(best, {})
    scores = {name: score * _ODDS.get(name, 1) for name, score in scores.items()}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    close = [name for name in ranked if _CLEAR_LEAD * scores[name] > scores[ranked[0]]]
    close += ["cp1252"] * (scores[ranked[0]] < _NO_CONFIDENCE)
    return Detection(ranked[0], _choices(cells, close))


def _choices(cells: list[bytes], encodings: list[str]) -> dict[str, str]:
    """The first cell that these encodings read differently, under each reading."""
    for cell in cells:
        readings = {cell.decode(name, "replace"): name for name in reversed(encodings)}
        if len(readings) > 1:
            return {name: quote(text) for text, name in reversed(readings.items())}
    return {}


def _codec(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"There is no encoding {quote(name)}. Try utf-8, cp1252 or cp1250.") from None
    name = codecs.lookup(name).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name
