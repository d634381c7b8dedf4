"""A fitted `Segmenter` as one SELECT, which follows the model's own road from cells to a segment."""

from somscape.reports.sql.query import segments_query

__all__ = ["segments_query"]
