"""The whole query."""

from collections.abc import Sequence

from somscape.reports.sql import features
from somscape.reports.sql.cells import cell_value
from somscape.reports.sql.dialects import PORTABLE, TESTED, dialect_name, translated
from somscape.reports.sql.nearest import segment_of
from somscape.reports.sql.program import Program, total
from somscape.segments import Segmenter
from somscape.segments.explain.sql_text import identifier


def segments_query(seg: Segmenter, table: str | Sequence[str], dialect: str) -> str:
    """See `Segmenter.to_sql`."""
    dialect = dialect_name(dialect)
    program = Program(TESTED.get(dialect, PORTABLE))
    names = {name.lower() for name in seg.reading_.names}
    added = "somscape_segment" if "segment" in names else "segment"
    query = (
        f"SELECT source.*, (\n  {_segment(program, seg)}\n) AS {added}\nFROM {_table_name(table)} AS source"
    )
    return query if dialect in TESTED else translated(query, dialect)


def _segment(program: Program, seg: Segmenter) -> str:
    if seg.reading_.layout.format == "fcs":
        raise ValueError("A model of FCS files cannot be put into SQL, for its reader compensates the cells.")
    preparation = seg.preparation_
    if preparation and preparation.aggregator:
        raise features.refusal("aggregate")
    schema = (preparation and preparation.reading) or seg.reading_
    values = {column.name: cell_value(program, column) for column in schema.columns}
    if preparation:
        values = features.prepared(program, values, preparation)
    columns = {column.name: column for column in seg.reading_.columns}
    parts = features.encoded(program, values, columns, seg.encoding_)
    segment, units = segment_of(program, parts, seg.map_, seg.partition_.units)
    filled = [
        f"{values[name]} {'>= 0' if columns[name].has_levels else 'IS NOT NULL'}"
        for name in seg.encoding_.names
    ]
    has_values = program.let(f"CASE WHEN {total(filled, '({} OR {})')} THEN 1 ELSE 0 END")
    return program.select(f"CASE WHEN {has_values} = 1 THEN {segment} ELSE -1 END", [units])


def _table_name(table: str | Sequence[str]) -> str:
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not parts or not all(isinstance(part, str) and part for part in parts):
        raise ValueError(f"Give the name of a table, such as customers or sales.customers; not {table!r}.")
    return ".".join(map(identifier, parts))
