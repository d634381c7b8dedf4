"""The formulas of aggregation, such as ``sum(Quantity * UnitPrice)``."""

import ast
import operator
import warnings
from collections.abc import Callable
from datetime import datetime
from functools import reduce
from typing import Any

import polars as pl

from somscape.tables.inference.levels import as_number, level_codes
from somscape.wording import quote

MAX_FORMULA_LENGTH = 500
MAX_DEPTH = 100
MAX_NESTED_SUMMARIES = 4  # Each may double the work.
SUMMARIES: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "sum": lambda cells: pl.when(cells.count() > 0).then(cells.sum()),
    "mean": pl.Expr.mean,
    "median": pl.Expr.median,
    "deviation": pl.Expr.std,
    "min": pl.Expr.min,
    "max": pl.Expr.max,
    "count": lambda cells: cells.count().cast(pl.Int64),
    "distinct": lambda cells: cells.drop_nulls().n_unique().cast(pl.Int64),
    "first": lambda cells: cells.drop_nulls().first(),
    "last": lambda cells: cells.drop_nulls().last(),
    "commonest": lambda cells: cells.drop_nulls().mode().min(),
}
OPERATORS: dict[type, Callable[[Any, Any], pl.Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.And: operator.and_,
    ast.Or: operator.or_,
}


def compile_formula(formula: str, lines: pl.DataFrame) -> pl.Expr:
    """Translate a formula on these `lines` to polars. It is parsed, never run as Python."""
    return _Translator(lines).translate(_parse(formula))


def columns_of(formula: str) -> list[str]:
    """The columns that a formula reads."""
    return _columns(_parse(formula))


def picked_column(formula: str) -> str | None:
    """The column of which a formula picks one value, if that is all it does."""
    match _parse(formula):
        case ast.Call(ast.Name("first" | "last" | "commonest"), [cells]):
            return _column_name(cells)
    return None


class _Translator:
    def __init__(self, lines: pl.DataFrame) -> None:
        self.lines = lines

    def translate(self, node: ast.expr) -> pl.Expr:
        if (name := _column_name(node)) is not None:
            return pl.nth(self.lines.get_column_index(name))  # A name such as "*" would be a pattern.
        match node:
            case ast.Constant(value):
                return _literal(value)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._number(operand)
            case ast.BinOp(left, sign, right):
                return OPERATORS[type(sign)](self._number(left), self._number(right))
            case ast.Compare(left, [sign], [right]):
                first, second = map(self.translate, (left, right))
                if isinstance(right, ast.Constant):
                    second = self._as_cell(right.value, first, left)
                elif isinstance(left, ast.Constant):
                    first = self._as_cell(left.value, second, right)
                return OPERATORS[type(sign)](first, second)
            case ast.BoolOp(sign, tests):
                return reduce(OPERATORS[type(sign)], map(self._test, tests))
            case ast.Call(ast.Name("recency"), [dates]):
                last = self.translate(dates).max()
                return pl.lit(self.lines.select(last).to_series()).first() - last
            case ast.Call(ast.Name(name), [cells]):
                values = self._number(cells) if name == "sum" else self.translate(cells)
                return SUMMARIES[name](
                    pl.repeat(values, pl.len()) if isinstance(cells, ast.Constant) else values
                )
        return pl.len().cast(pl.Int64)

    def _type(self, expression: pl.Expr) -> pl.DataType:
        return self.lines.lazy().select(expression).collect_schema().dtypes()[0]

    def _number(self, node: ast.expr) -> pl.Expr:
        """A comparison counts as 0 or 1, with a sign: polars would wrap a negative count round."""
        expression = self.translate(node)
        return expression.cast(pl.Int64) if self._type(expression) == pl.Boolean else expression

    def _test(self, node: ast.expr) -> pl.Expr:
        if self._type(expression := self.translate(node)) != pl.Boolean:
            raise ValueError(f"`and` and `or` join comparisons, and {ast.unparse(node)} is none.")
        return expression

    def _as_cell(self, value: Any, other: pl.Expr, node: ast.expr) -> pl.Expr:
        """A constant in a comparison is read as a cell of the `other` side, which is `node`, would be."""
        kind = self._type(other)
        if kind in (pl.Date, pl.Datetime):
            return pl.lit(_moment(value))
        if kind == pl.String:
            names = _columns(node)[:1]
            levels = [str(level) for name in names for level in self.lines[name].drop_nulls().unique()]
            code = level_codes([value], levels)[0]
            return _literal(levels[code] if code >= 0 else value)
        number = as_number(value) if isinstance(value, str) else None
        return _literal(value if number is None else number)


def _literal(value: Any) -> pl.Expr:
    """Whole numbers are floats too, so that no product overflows."""
    return pl.lit(float(str(value)) if type(value) is int else value)


def _moment(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(value).replace(tzinfo=None)
    except (TypeError, ValueError):
        raise ValueError(f'A date is compared with one such as "2024-01-31", not {quote(value)}.') from None


def _column_name(node: ast.expr) -> str | None:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("column"), [ast.Constant(str(name))], []):
            return name
    return None


def _columns(node: ast.expr, depth: int = 0, summaries: int = 0) -> list[str]:
    """The columns in a formula. Whatever a formula may not hold is refused here."""
    if (name := _column_name(node)) is not None:
        return [name]
    summaries += isinstance(node, ast.Call)
    if depth > MAX_DEPTH or summaries > MAX_NESTED_SUMMARIES:
        raise ValueError(
            f"A formula may be nested at most {MAX_DEPTH} deep, and its summaries {MAX_NESTED_SUMMARIES}."
        )
    return [name for part in _parts(node) for name in _columns(part, depth + 1, summaries)]


def _parts(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Constant(int() | float() | str()) | ast.Call(ast.Name("count"), [], []):
            return []
        case ast.UnaryOp(ast.USub(), operand):
            return [operand]
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in OPERATORS:
            return [left, right]
        case ast.BoolOp(_, tests):
            return tests
        case ast.Call(ast.Name(name), [cells], []) if name in (*SUMMARIES, "recency"):
            return [cells]
    raise _Unknown(node)


class _Unknown(Exception):
    """A part of Python that is no part of a formula."""


def _parse(formula: str) -> ast.expr:
    if not isinstance(formula, str) or len(formula) > MAX_FORMULA_LENGTH:
        raise ValueError(f"A formula must be a text of at most {MAX_FORMULA_LENGTH} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of Python's escapes, which mean nothing here
            tree = ast.parse(source := formula.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError, ValueError) as error:
        raise ValueError(
            f'Cannot read the formula {formula!r}. Write a name that has spaces as column("Unit price"), '
            "and equality as ==."
        ) from error
    try:
        _columns(tree)
    except _Unknown as unknown:
        raise ValueError(
            f"A formula cannot hold {ast.get_source_segment(source, unknown.args[0])}. It takes columns, numbers, "
            f"+ - * /, comparisons, `and`, `or`, {', '.join(SUMMARIES)} and recency."
        ) from None
    return tree
