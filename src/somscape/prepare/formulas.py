"""The formulas of aggregation, such as ``sum(Quantity * UnitPrice)``."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import polars as pl

MAX_FORMULA_LENGTH = 500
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
}


def compile_formula(
    formula: str, lines: pl.DataFrame | None = None, named: Callable[[str], object] = str
) -> pl.Expr:
    """Translate a formula to polars. It is parsed, never run as Python.

    `recency` needs the `lines`, and `named` is shown each column.
    """

    def translate(node: ast.expr) -> pl.Expr:
        match node:
            case ast.Name(name) | ast.Call(ast.Name("column"), [ast.Constant(str(name))], []):
                named(name)
                return pl.col(f"^{pl.escape_regex(name)}$" if name[:1] in "^*" else name)
            case ast.Constant(int() | float() | str() as value):
                return pl.lit(value)
            case ast.UnaryOp(ast.USub(), operand):
                return -translate(operand)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)](translate(left), translate(right))
            case ast.Call(ast.Name("count"), [], []):
                return pl.len().cast(pl.Int64)
            case ast.Call(ast.Name("recency"), [dates], []):
                last = translate(dates).max()
                return last if lines is None else pl.lit(lines.select(last).item()) - last
            case ast.Call(ast.Name(name), [cells], []) if name in SUMMARIES:
                return SUMMARIES[name](translate(cells))
        raise ValueError(
            f"A formula cannot hold {ast.unparse(node)}. It takes columns, numbers, + - * /, comparisons, "
            f"{', '.join(SUMMARIES)} and recency."
        )

    return translate(_parse(formula))


def _parse(formula: str) -> ast.expr:
    if not isinstance(formula, str) or len(formula) > MAX_FORMULA_LENGTH:
        raise ValueError(f"A formula must be a text of at most {MAX_FORMULA_LENGTH} characters.")
    try:
        return ast.parse(formula.strip(), mode="eval").body
    except (SyntaxError, RecursionError) as error:
        raise ValueError(
            f'Cannot read the formula {formula!r}. Write a name that has spaces as column("Unit price").'
        ) from error


def columns_of(formula: str) -> list[str]:
    """The columns that a formula reads."""
    names: list[str] = []
    compile_formula(formula, named=names.append)
    return names
