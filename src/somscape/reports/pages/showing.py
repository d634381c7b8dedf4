"""A model's page, as a file or in a notebook."""

from collections.abc import Callable
from os import PathLike
from typing import Any

from somscape.explorer.page import TEMPLATES
from somscape.storage import replacing


def write_page(page: str, path: str | PathLike[str]) -> None:
    """Write a page as UTF-8. If that fails, an earlier file stays whole.

    Examples
    --------
    >>> write_page(map_page(som), "map.html")  # doctest: +SKIP
    """
    with replacing(path) as scratch:
        scratch.write_bytes(page.encode(errors="replace"))


def notebook_view(page: Callable[[Any], str], model: Any) -> str:
    """HTML that shows a model's whole `page` inside a notebook, walled off from the notebook itself."""
    return TEMPLATES.get_template("frame.html").render(page=page(model))
