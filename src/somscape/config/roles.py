"""What a column can be, and what it can do for a model."""

from enum import StrEnum

KINDS = ("number", "category", "ordered", "date", "vector", "identifier", "text", "empty")


class Role(StrEnum):
    """What a column does for a model."""

    INPUT = "input"  # Trained on
    OUTCOME = "outcome"  # Profiled with intervals, but not trained on
    CONTEXT = "context"  # Only profiled, as dates and places are
    LEFT_OUT = "left out"

    @property
    def use(self) -> str:
        """The word for the role in the options and the settings."""
        return next((use for use, role in USES.items() if role == self), "describe")


USES = {"form": Role.INPUT, "describe": Role.OUTCOME, "ignore": Role.LEFT_OUT}
