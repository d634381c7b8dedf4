"""A model's page, as a file or in a notebook."""

from collections.abc import Callable, Sequence
from os import PathLike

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


def notebook_view(page: Callable[[], str], summary: Sequence[str]) -> str:
    """HTML that shows a whole page, walled off from the notebook. An untrusted notebook keeps only the `summary`."""
    try:
        return TEMPLATES.get_template("frame.html").render(page=page(), summary=summary)
    except ValueError as refusal:  # The map is too large for a page.
        return TEMPLATES.get_template("frame.html").render(page=None, summary=[*summary, str(refusal)])
