"""The classes that a model file may name, with a module for each package."""

from somscape.storage.schemas import fields, lab, maps, prepare, segments, supervised, tables, text
from somscape.storage.schemas.schema import Schema

SCHEMAS: dict[str, Schema] = {
    schema.tag: schema
    for package in (fields, maps, tables, prepare, supervised, segments, text, lab)
    for schema in package.SCHEMAS
}

__all__ = ["SCHEMAS", "Schema"]
