"""Named values that are worked out for one row, each from earlier ones, as a chain of subqueries."""

import re
from collections.abc import Iterable
from typing import Any

from somscape.reports.sql.dialects import Dialect

_NAME = re.compile(r"""'[^']*'|"[^"]*"|\b(v[0-9]+)\b""")


class Sql(str):
    """A numeric expression. Arithmetic on it writes SQL, so one formula serves both arrays and queries."""

    def __add__(self, other: Any) -> "Sql":
        return self if other == 0 else Sql(f"({self} + {number(other)})")

    def __sub__(self, other: Any) -> "Sql":
        return self if other == 0 else Sql(f"({self} - {number(other)})")

    def __mul__(self, other: Any) -> "Sql":
        return self if other == 1 else Sql(f"{self} * {number(other)}")

    def __truediv__(self, other: Any) -> "Sql":
        return self if other == 1 else Sql(f"({self} / ({number(other)}))")

    def __abs__(self) -> "Sql":
        return Sql(f"ABS({self})")


class Program:
    """Gives names to expressions, and puts each into the first subquery that has all that it needs."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._expressions: dict[str, str] = {}
        self._names: dict[str, Sql] = {}
        self._depths: dict[str, int] = {}

    def let(self, expression: str) -> Sql:
        """A name for `expression`, which is then worked out only once."""
        if expression in self._expressions:
            return Sql(expression)
        if expression not in self._names:
            name = self._names[expression] = Sql(f"v{len(self._names)}")
            self._depths[name] = 1 + max((self._depths[used] for used in _names_in([expression])), default=0)
            self._expressions[name] = expression
        return self._names[expression]

    def select(self, result: str, tables: Iterable[str]) -> str:
        """A subquery for the value of `result`. `tables` are the ``name AS (...)`` that the expressions use."""
        needed = _names_in([result])
        last = max(self._depths[name] for name in needed)
        steps = list[str]()
        for depth in range(last, 0, -1):
            columns = {
                name: self._expressions[name] if self._depths[name] == depth else name for name in needed
            }
            items = [name if name == text else f"{text} AS {name}" for name, text in columns.items()]
            source = f"\n    FROM step{depth - 1}" if depth > 1 else ""
            listed = ",\n      ".join(items) or "1 AS nothing"
            steps.insert(0, f"step{depth} AS (\n    SELECT\n      {listed}{source}{self.dialect.fence}\n  )")
            needed = _names_in(columns.values())
        return "WITH " + ", ".join([*tables, *steps]) + f"\n  SELECT {result} FROM step{last}"


def number(value: Any, digits: int = 17) -> str:
    """An expression as it is, or a number in a form that every database takes for a float."""
    if isinstance(value, str):
        return value
    text = repr(float(value)) if digits == 17 else f"{value:.{digits}g}"
    return text if "e" in text else f"{text}e0"


def case(subject: str, results: Iterable[tuple[str, object]], otherwise: object = "NULL") -> Sql:
    """The result that goes with the value of `subject`."""
    branches = " ".join(f"WHEN {value} THEN {result}" for value, result in results)
    return Sql(f"CASE {subject} {branches} ELSE {otherwise} END" if branches else otherwise)


def total(terms: list[str], joined: str = "({} + {})") -> Sql:
    """A sum as a balanced tree, since a database limits how deep an expression may be."""
    if len(terms) == 1:
        return Sql(terms[0])
    half = len(terms) // 2
    return Sql(joined.format(total(terms[:half], joined), total(terms[half:], joined)))


def _names_in(expressions: Iterable[str]) -> list[str]:
    found = {name for expression in expressions for name in _NAME.findall(expression) if name}
    return sorted(found, key=lambda name: int(name[1:]))
