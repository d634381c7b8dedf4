"""Reading the `[prepare]` settings: which steps they ask for, in what order, and on which columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from somscape.arrays import Array, Seed
from somscape.prepare.base import Step
from somscape.prepare.bins import BinSmoother, Discretizer
from somscape.prepare.imputation import Imputer, RegressionSmoother
from somscape.prepare.rows import TypedRows
from somscape.prepare.sampling import CompleteRows, OutlierFilter, RowSampler
from somscape.prepare.scales import Arcsinh, Projection, Rescaler
from somscape.prepare.selection import ColumnFilter, ColumnSelector
from somscape.tables import Column
from somscape.wording import unknown

NUMBERS = ("number",)
QUANTITIES = ("number", "ordered")
SCALED = ("number", "ordered", "date")
ALL = ("number", "ordered", "date", "category")

# In the order in which they run: each key's step, the kinds of column that it takes, and what a bare number means
STEPS: dict[str, tuple[type[Step], Sequence[str], str]] = {
    "sample": (RowSampler, ALL, "size"),
    "drop": (ColumnFilter, ALL, "max_missing"),
    "missing": (Imputer, QUANTITIES, "value"),
    "outliers": (OutlierFilter, QUANTITIES, "share"),
    "smooth": (BinSmoother, NUMBERS, "bins"),
    "discretize": (Discretizer, NUMBERS, "bins"),
    "select": (ColumnSelector, ALL, "keep"),
    "scale": (Rescaler, SCALED, "method"),
    "project": (Projection, ALL, "keep"),
}
OWN_STEPS: dict[tuple[str, str], tuple[type[Step], Sequence[str]]] = {
    ("missing", "drop"): (CompleteRows, ALL),
    ("scale", "arcsinh"): (Arcsinh, NUMBERS),
    ("smooth", "regression"): (RegressionSmoother, NUMBERS),
}


@dataclass
class StepSpec:
    """An unfitted step, the columns or else the kinds of column that it is for, and its own grouping column."""

    key: str
    step: Step
    kinds: Sequence[str]
    columns: Sequence[str] | None = None
    by: str | None = None

    def names(self, rows: TypedRows, inputs: Sequence[Column], taken: Collection[str] = ()) -> list[str]:
        """Its columns in `rows`, but for the `taken` ones. One of the `inputs` may have been dropped since."""
        kinds = {column.name: column.kind for column in inputs}
        for name in self.columns or ():
            if name not in kinds:
                raise ValueError(f"[prepare] {self.key}: {unknown('input column', name, list(kinds))}")
            if kinds[name] not in self.kinds:
                raise ValueError(f"[prepare] {self.key} cannot work on {name}, whose kind is {kinds[name]}.")
        suited = [
            column.name for column in rows.columns if column.kind in self.kinds and column.name not in taken
        ]
        return suited if self.columns is None else [name for name in suited if name in self.columns]

    def target(self, rows: TypedRows) -> Array | None:
        """What the step gets as its `y`."""
        if self.by is not None:
            return rows.groups[self.by][rows.numbers]
        return None if getattr(self.step, "method", None) == "cluster" else rows.target


def read_specs(key: str, setting: Any, seed: Seed) -> Iterator[StepSpec]:
    """The steps of one key, whose setting is true, a method, a number, a dict, or a list of those."""
    if setting is None or setting is False:
        return
    for entry in setting if isinstance(setting, list | tuple) else [setting]:
        yield _spec(key, _options(key, entry), seed)


def _options(key: str, entry: Any) -> dict[str, Any]:
    if entry is True or isinstance(entry, Mapping):
        options = {} if entry is True else dict(entry)
    else:
        options = {"method" if isinstance(entry, str) else STEPS[key][2]: entry}
    return {"method": "constant"} | options if key == "missing" and "value" in options else options


def _spec(key: str, options: dict[str, Any], seed: Seed) -> StepSpec:
    columns = options.pop("columns", None)
    by = options.pop("by", None) if key == "sample" else None
    kind, kinds = STEPS[key][:2]
    if (method := (key, str(options.get("method")))) in OWN_STEPS:
        kind, kinds = OWN_STEPS[method]
        del options["method"]
    elif method == ("missing", "commonest"):
        kinds = (*QUANTITIES, "category")
    known = kind().get_params()
    for name in options.keys() - known.keys():
        raise ValueError(f"[prepare] {key}: {unknown('option', name, [*known, 'columns'])}")
    step = kind(**({"random_state": seed} if "random_state" in known else {}) | options)
    return StepSpec(key, step, kinds, [columns] if isinstance(columns, str) else columns, by)
