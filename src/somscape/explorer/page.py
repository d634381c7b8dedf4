"""The shell of every page: one file that holds its script, its styles and its data, and can fetch nothing."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from somscape.explorer.packing import pack

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("somscape.explorer"), autoescape=True, undefined=jinja2.StrictUndefined
)


def render_page(
    entry: str, title: str, payload: Any, *, summary: list[str] | None = None, served: bool = False
) -> str:
    """A page that runs the bundle of `web/src/<entry>` on `payload`.

    Parameters
    ----------
    entry : str
    title : str
    payload : Any
        Dicts, lists, dataclasses, strings, numbers and NumPy arrays.
    summary : list of str, default=None
        Lines for a reader whose viewer runs no scripts.
    served : bool, default=False
        Let the page call the server that it came from, and frame its pages. By default it may make no request at all.

    Examples
    --------
    >>> render_page("explorer", "<b>", {}).count("<title>&lt;b&gt;")
    1
    """
    script = _asset(f"{entry}.js")
    styles = _asset(f"{entry}.css")
    policy = [
        "default-src 'none'",
        f"script-src '{_digest(script)}'",
        f"style-src '{_digest(styles)}'",
        "img-src blob: data:",
        "base-uri 'none'",
        "form-action 'none'",
        *(["connect-src 'self'", "frame-src 'self'"] if served else []),
    ]
    return TEMPLATES.get_template("page.html").render(
        title=title,
        policy="; ".join(policy),
        script=script,
        styles=styles,
        payload=pack(payload),
        summary=summary or [],
    )


@cache
def _asset(name: str) -> str:
    return files("somscape.explorer").joinpath("static", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
