"""The templates, styles and scripts that ship beside this file."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template


def read(folder: str, names: Iterable[str]) -> str:
    root = files("dbt_cascade.outputs.report") / folder
    return "\n".join((root / name).read_text(encoding="utf-8") for name in names)


@cache
def template(name: str) -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(read("templates", [name]))
