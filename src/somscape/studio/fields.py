"""The fields of the page's forms, and the values of what is typed into them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from somscape.maps.parameters import check_choice, check_count, check_number
from somscape.wording import unknown

Typed = Mapping[str, str | list[str]]
"""A form as it was filled in. A pair has two texts, and a blank stands for the default."""

# "1,500" may be a thousand and a half, so it is no number here.
_DECIMAL_COMMA = re.compile(r"(?<=^0),|,(?![0-9]{3}$)")


@dataclass(frozen=True)
class Field:
    """One field, as `web/src/studio/news.ts` describes it.

    Attributes
    ----------
    name, label, hint : str
    kind : {"count", "number", "choice", "text"}
    least, most : float
    choices : sequence of str
    parts : pair of str, default=None
        The names of the two numbers of a pair.
    blanks : pair
        What stands for each of those, if only the other is given. With None both are needed.
    advanced : bool
        Whether the page keeps it folded away.
    """

    name: str
    label: str
    hint: str
    kind: Literal["count", "number", "choice", "text"] = "count"
    least: float = 0
    most: float = 1
    choices: Sequence[str] = ()
    parts: tuple[str, str] | None = None
    blanks: tuple[Any, Any] = (None, None)
    advanced: bool = False

    def value(self, typed: str | list[str]) -> Any:
        """The checked value; None if the field is blank."""
        texts = [typed] if isinstance(typed, str) else typed
        if not any(text.strip() for text in texts):
            return None
        if len(texts) != (2 if self.parts else 1):
            raise ValueError(f"{self.label} takes {'two values' if self.parts else 'one value'}.")
        if not self.parts:
            return self._one(self.label, texts[0])
        return [
            self._one(f"{self.label}: {part}", text) if text.strip() or blank is None else blank
            for part, text, blank in zip(self.parts, texts, self.blanks, strict=True)
        ]

    def typed(self, value: Any) -> str | list[str]:
        """What is typed to get `value`."""
        if not self.parts:
            return str(value)
        return [
            "" if part == "auto" else str(part)
            for part in (value if isinstance(value, list) else [value] * 2)
        ]

    def _one(self, label: str, text: str) -> Any:
        value: Any = text.strip()
        if self.kind == "choice":
            check_choice(label, value, self.choices)
        elif self.kind != "text":
            with suppress(ValueError):
                value = int(value) if self.kind == "count" else float(_DECIMAL_COMMA.sub(".", value))
            check: Any = check_count if self.kind == "count" else check_number
            check(label, value, self.least, self.most)
        return value


def choice(name: str, label: str, hint: str, choices: Iterable[str], advanced: bool = False) -> Field:
    """A field that takes one of `choices`."""
    return Field(name, label, hint, "choice", choices=tuple(choices), advanced=advanced)


def values_of(fields: Sequence[Field], typed: Typed) -> dict[str, Any]:
    """The values of the fields that are not blank, in the form's order.

    Examples
    --------
    >>> values_of([Field("epochs", "Epochs", "", most=100)], {"epochs": " 12"})
    {'epochs': 12}
    """
    names = [field.name for field in fields]
    for name in typed.keys() - names:
        raise unknown("option", name, names)
    values = {field.name: field.value(typed.get(field.name, "")) for field in fields}
    return {name: value for name, value in values.items() if value is not None}
