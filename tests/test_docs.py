"""The examples in the manual and in the docstrings run as they are written."""

import doctest
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import somscape

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if EXAMPLE.search(page.read_text("utf-8"))
]
PACKAGE = Path(somscape.__file__).parent


def has_examples(module):
    path = PACKAGE.joinpath(*module.name.split(".")[1:])
    return ">>>" in (path / "__init__.py" if module.ispkg else path.with_suffix(".py")).read_text("utf-8")


MODULES = [
    module.name for module in pkgutil.walk_packages([str(PACKAGE)], "somscape.") if has_examples(module)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.testmod(import_module(name), optionflags=flags).failed


@pytest.mark.parametrize("name", [name for name in somscape.__all__ if not (PACKAGE / name).is_dir()])
def test_a_public_name_has_an_example(name):
    assert "Examples\n" in getattr(somscape, name).__doc__
