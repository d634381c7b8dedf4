from databases import database  # noqa: F401
