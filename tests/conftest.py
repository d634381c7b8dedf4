from browsing import browse, browser  # noqa: F401
