"""What a model file holds of the classes in `somscape.fields`."""

from somscape.storage.schemas.schema import Schema

SCHEMAS = [
    Schema("axis", "fields:Axis", "name size ticks kind"),
    Schema("field-layout", "fields:FieldLayout", "grids samples times"),
    Schema("grid", "fields:Grid", "name axes units"),
]
