"""In words: what drove one row's prediction."""

import numpy as np

from somscape.arrays import Array
from somscape.lab import TableModel
from somscape.reports.phrases import amount
from somscape.reports.reasons import LEAST_WEIGHT, MOST_COLUMNS, Explanation
from somscape.segments.findings import percent
from somscape.tables import UNSEEN, Column, Table
from somscape.wording import count, quote


def explain_prediction(model: TableModel, table: Table, row: int) -> Explanation:
    """The prediction for the row at that position of `table`, and the columns that moved it most."""
    columns = model.reading.columns
    values = [table.values(column.name, np.array([row]))[0] for column in columns]
    if all(
        value < 0 if column.has_levels else np.isnan(value)
        for column, value in zip(columns, values, strict=True)
    ):
        return Explanation(["It has no values in the model's inputs, and so no prediction."], [], [])
    drivers = model.explain(table, [row])
    target = model.target
    if drivers.classes is None:
        said = f"The predicted {target.name} is {amount(drivers.values[0])}, against {amount(drivers.typical[0])}"
    else:
        predicted = told = drivers.classes[0]
        if len(target.classes) == 2 and drivers.typical[0] > 0.5:  # Of two classes, the rarer is the news.
            drivers = model.explain(table, [row], of=target.classes[told := 1 - predicted])
        said = (
            f"The predicted {target.name} is {quote(target.labels[predicted])}. The probability of "
            f"{quote(target.labels[told])} is {drivers.values[0]:.1%}, against {drivers.typical[0]:.1%}"
        )
    effects = drivers.effects[0]

    def effect_text(effect: float) -> str:
        size = amount(abs(effect)) if drivers.classes is None else f"{100 * abs(effect):.1f} points"
        return "+-"[int(effect < 0)] + size

    largest = np.argsort(-abs(effects), kind="stable")[:MOST_COLUMNS]
    shown = largest[abs(effects[largest]) > LEAST_WEIGHT * abs(effects).sum()]
    cells = [
        [
            columns[k].label or columns[k].name,
            _value(columns[k], values[k]),
            _typical(columns[k], values[k], model.background[:, k]),
            effect_text(effects[k]),
        ]
        for k in shown
    ]
    if n_others := len(effects) - len(shown):
        cells.append(
            [count(n_others, "other column"), "", "", effect_text(effects.sum() - effects[shown].sum())]
        )
    lines = [f"{said} for typical values. The effects add up to the difference."]
    return Explanation(lines, ["Column", "This row", "In training", "Effect"], cells)


def _value(column: Column, value: float) -> str:
    if column.has_levels:
        return (
            column.level_labels[int(value)] if value >= 0 else "a new level" if value == UNSEEN else "missing"
        )
    if np.isnan(value):
        return "missing"
    outside = column.low is not None and column.high is not None and not column.low <= value <= column.high
    return column.show(value) + " (out of range)" * outside


def _typical(column: Column, value: float, background: Array) -> str:
    """The share of rows at the same level, or the median."""
    if column.has_levels:
        alike = column.counts[int(value)] if value >= 0 else column.missing * (value != UNSEEN)
        return f"{percent(alike / (sum(column.counts) + column.missing))} alike"
    known = np.sort(background[~np.isnan(background)])
    return f"median {column.show(known[len(known) // 2])}" if len(known) else ""
