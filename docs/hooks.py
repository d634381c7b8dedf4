"""MkDocs hooks: the front page is the README, and the reference is written from the code."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

from mkdocs.structure.files import File

import somscape
from somscape import fields, maps, plots

ROOT = Path(__file__).parents[1]


def commands():
    run = [
        sys.executable,
        "-m",
        "typer",
        "somscape.cli",
        "utils",
        "docs",
        "--name",
        "somscape",
        "--title",
        "Commands",
    ]
    return subprocess.run(run, capture_output=True, text=True, check=True).stdout


def python_names():
    public = [getattr(somscape, name) for name in somscape.__all__] + [
        getattr(plots, name) for name in plots.__all__
    ]
    things = [
        thing
        for thing in [*public, maps.Map, maps.Geometry, maps.Frame, fields.Timeline]
        if not inspect.ismodule(thing)
    ]
    paths = sorted(f"{thing.__module__}.{thing.__name__}" for thing in things if hasattr(thing, "__name__"))
    lines, package = ["# Python"], None
    for path in paths:
        if package != (package := path.split(".")[1]):
            lines.append(f"## somscape.{package}")
        lines.append(f"::: {path}")
    return "\n\n".join(lines)


def on_files(files, config):
    readme = re.sub(r"\]\(docs/", "](", (ROOT / "README.md").read_text("utf-8"))
    pages = {"index.md": readme, "reference/commands.md": commands(), "reference/python.md": python_names()}
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))
    return files


def on_page_content(html, **_):
    """Parameters that share a description would all show the first one's default. The signature has them right."""
    return re.sub(r", default:\s*<code>.*?</code>", "", html, flags=re.DOTALL)
