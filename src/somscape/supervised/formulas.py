"""A network written out as Python assignments."""

from collections.abc import Iterator, Sequence

from somscape.arrays import Array
from somscape.kernels.neurons import GAUSSIAN, HIDDEN, LINEAR, POLYNOMIAL, SIGMOID
from somscape.supervised.network import Network
from somscape.tables.scaler import Scaler


def score_formula(scaler: Scaler, column: int, name: object) -> str:
    """How one column becomes its standard score."""
    held = _clipped(scaler, column, name)
    return _tidy(f"z{column} = ({held} + {-scaler.center[column]:.12g}) / {scaler.scale[column]:.8g}")


def trend_formula(scaler: Scaler, column: int, name: object, slope: float) -> str:
    """How the answer goes on past one column's training range."""
    return f"y = y {'+-'[int(slope < 0)]} {abs(slope):.8g} * (x[{name!r}] - {_clipped(scaler, column, name)})"


def sum_formula(terms: Sequence[str], weights: Array, digits: int) -> str:
    """A constant and a weighted sum."""
    return _tidy(_affine(terms, _printed(weights, digits)))


def _clipped(scaler: Scaler, column: int, name: object) -> str:
    return f"clip(x[{name!r}], {scaler.low[column]:.12g}, {scaler.high[column]:.12g})"


def neuron_formulas(network: Network, first: int, digits: int) -> list[str]:
    """One line for each neuron, numbered from `first`."""
    names = [f"z{column}" for column in range(network.n_features)]
    lines: list[str] = []
    for kind, inputs, weights in zip(network.kinds, network.inputs, network.weights, strict=True):
        formula = _neuron(
            kind, [names[signal] for signal in inputs if signal >= 0], _printed(weights, digits)
        )
        names.append(f"n{first + len(lines)}")
        lines.append(
            _tidy(f"{names[-1]} = clip({formula}, {network.low:.{digits}g}, {network.high:.{digits}g})")
        )
    return lines


def _printed(weights: Array, digits: int) -> Iterator[str]:
    return (f"{weight:.{digits}g}" for weight in weights)


def _neuron(kind: int, x: Sequence[str], w: Iterator[str]) -> str:
    if kind == LINEAR:
        return _affine(x, w)
    if kind == POLYNOMIAL:
        return _affine(
            [*x, *(f"{a}**2" if a == b else f"{b}*{a}" for i, a in enumerate(x) for b in x[: i + 1])], w
        )
    if kind == GAUSSIAN:
        return f"{next(w)} + {next(w)}*exp(" + " ".join(f"- ({next(w)}*{a} + {next(w)})**2" for a in x) + ")"
    direct, hidden = ([], 1) if kind == SIGMOID else (x, HIDDEN)
    return " + ".join([_affine(direct, w), *(f"{next(w)}*tanh({_affine(x, w)})" for _ in range(hidden))])


def _affine(terms: Sequence[str], w: Iterator[str]) -> str:
    return " + ".join([next(w), *(f"{next(w)}*{term}" for term in terms)])


def _tidy(formula: str) -> str:
    head, bracket, tail = formula.rpartition("]")  # A column's name stays as it is.
    return head + bracket + tail.replace("+ -", "- ").replace("(- ", "(-")
