import sys

import pytest
from browsing import browse, browser  # noqa: F401


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def pytest_itemcollected(item):
    if "browse" in getattr(item, "fixturenames", ()):
        item.add_marker("browser")
