from browsing import browse, browser  # noqa: F401


def pytest_itemcollected(item):
    if "browse" in getattr(item, "fixturenames", ()):
        item.add_marker("browser")
