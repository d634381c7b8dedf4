from browsing import browse, chromium  # noqa: F401
