"""Finding what separates the cells of a text file."""

import io
import re
from contextlib import suppress

_MARKS = ",;\t|"
_LINES = 40
_SAMPLE_CHARS = 3_000
_QUOTED = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]|"")*+"(?![^,;\t| \r\n])')
_ONE_NUMBER = re.compile(r"[-+]?[0-9]+(?:,[0-9]+)?\s*")


def find_separator(head: str) -> str:
    """The separator of a file that begins with `head`. Its last lines decide, for they lie below any titles."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', head):
        return declared[1]
    unquoted = _QUOTED.sub("q", head.replace("\0", ""))
    lines = [line for line in io.StringIO(unquoted, newline="") if line.strip()] or [""]
    if "," not in lines[0] and all(map(_ONE_NUMBER.fullmatch, lines[1:])) and len(lines) > 1:
        return ";"  # One column, perhaps with decimal commas.
    last = lines[-_LINES:]
    marks = [mark for mark in _MARKS if 2 * sum(mark in line for line in last) > len(last)]
    if len(marks) > 1:
        return _most_consistent(lines, marks)
    # Decimal commas are in most lines too, but not in the header.
    if marks and (marks != [","] or "," in lines[0] or not _commas_in_numbers(last)):
        return marks[0]
    as_wide = abs(len(lines[0].lstrip("#").split()) - len(last[-1].split())) <= (len(last[-1].split()) > 2)
    if _spaced(last[1:] or last) and (as_wide or (not marks and len(last[-1].split()) > 3)):
        return " "
    return marks[0] if marks else max(_MARKS, key=lines[0].count)


def _most_consistent(lines: list[str], marks: list[str]) -> str:
    """Of several marks that are in most lines, the one that cuts them best."""
    if marks[0] == "," and len(marks) == 2 and _commas_in_numbers(lines[-_LINES:][1:]):
        return marks[1]
    import clevercsv

    few = max(3, _SAMPLE_CHARS // max(map(len, lines)))
    sample = "".join(lines if len(lines) <= few else lines[-few:])[-10 * _SAMPLE_CHARS :]
    with suppress(clevercsv.Error):  # A field past its limit.
        dialect = clevercsv.Detector().detect(sample, delimiters=marks)
        if dialect and dialect.delimiter:
            return str(dialect.delimiter)
    return marks[-1]


def _commas_in_numbers(lines: list[str]) -> bool:
    """Whether every comma lies between digits, and so may be a decimal mark."""
    return not re.search("[^0-9],|,[^0-9]", "".join(lines))


def _spaced(lines: list[str]) -> bool:
    """Whether spaces cut nearly all lines into the same number of fields, with a number among them."""
    counts = [len(line.split()) for line in lines]
    usual = max(counts, key=counts.count)
    numbers = any(_ONE_NUMBER.fullmatch(field.replace(".", ",")) for line in lines for field in line.split())
    return usual > 1 and numbers and counts.count(usual) >= 0.8 * len(counts)
