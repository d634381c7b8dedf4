"""Finding what separates the cells of a text file."""

import re

_MARKS = ",;\t|"
_LINES = 40
_SAMPLE_CHARS = 1_500
_QUOTED = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]|"")*+"(?![^,;\t| \r\n])')
_NUMBER = re.compile(r"(?<!\S)[-+]?[0-9]*+[.,]?[0-9]*+(?<=[0-9])(?:[eE][-+]?[0-9]+)?(?!\S)")


def find_separator(head: str) -> str:
    """The separator of a file that begins with `head`. Its last lines decide, for they lie below any titles."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', head):
        return declared[1]
    # Only the separator is sought, so quotes, escapes and padding are taken out of the sample.
    plain = re.sub(r"[\0\"'~\\]", "", _QUOTED.sub("q", head))
    lines = [re.sub(" +", " ", line.strip(" ")) for line in re.split("[\r\n]", plain) if line.strip()] or [""]
    marks = _possible_marks(lines)
    chosen = _most_consistent(lines, marks) if marks[1:] or " " in marks else "".join(marks)
    return chosen or ","


def _possible_marks(lines: list[str]) -> list[str]:
    """The marks that most lines have. Numbers hold commas too, and words spaces, so those count for less."""
    last = lines[-_LINES:]
    marks = [mark for mark in _MARKS if 2 * sum(mark in line for line in last) > len(last)]
    decimal_commas = "," in marks and not re.search("[^0-9],|,[^0-9]", "".join(last[1:] or last))
    if decimal_commas and marks[1:]:
        return marks[1:]
    if decimal_commas and "," not in lines[0] and all(map(_NUMBER.fullmatch, lines[1:])):
        return [";"]  # One column.
    spaced = any(map(_NUMBER.search, last[-5:])) and (" " in lines[0] or last[-1].count(" ") > 2)
    if spaced and (not marks or (decimal_commas and "," not in lines[0])):
        return [*marks, " "]
    return marks or [mark for mark in _MARKS if mark in lines[0]]


def _most_consistent(lines: list[str], marks: list[str]) -> str | None:
    import clevercsv  # It takes a sixth of a second to load, so it is asked only when there is a choice.

    few = max(2, _SAMPLE_CHARS // max(map(len, lines)))
    top = [line for line in lines[:-few][:few] if any(mark in line for mark in marks if mark != " ")]
    sample = "\n".join(line[: 5 * _SAMPLE_CHARS] for line in top + lines[-few:])
    dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    return str(dialect.delimiter) if dialect else marks[-1]
