"""Gridded fields and images: from N dimensions to rows, and back."""

from somscape.fields.field import Field, is_field
from somscape.fields.grid import Axis, Grid, Panel
from somscape.fields.layout import FieldLayout
from somscape.fields.timeline import Timeline

__all__ = ["Axis", "Field", "FieldLayout", "Grid", "Panel", "Timeline", "is_field"]
