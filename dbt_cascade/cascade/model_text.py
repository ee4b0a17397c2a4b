"""Find the macros that a model calls, from Jinja's syntax tree and without rendering it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jinja2 import Environment, TemplateSyntaxError
from jinja2 import nodes as jinja

from dbt_cascade.cascade.graph import Graph, Node

JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
READ_MACROS = frozenset({"wref", "wsource", "window_start", "window_end"})
OUR_MACROS = READ_MACROS | {"in_batch"}

_BOUNDS = ("event_time_start", "event_time_end")
_PLAIN_CONFIG = re.compile(
    r"""\A\s*\{\{\s*config\((?:'[^'\\]*'|"[^"\\]*"|[\w\s=,:.\[\]{}-])*\)\s*\}\}"""
)


class Call(NamedTuple):
    macro: str
    owner: str | None
    """The name before the dot, "" if there is no dot, or None if it is not a package name."""
    names: Sequence[str | None]
    """The positional arguments, with None for each that is not a literal."""
    keywords: Mapping[str, str | None]
    is_conditional: bool


class ModelText(NamedTuple):
    calls: Sequence[Call] = ()
    names_trim: bool = False
    """Whether it uses in_batch() or a bound of the batch, as the macros' guard requires."""
    has_computed_config: bool = False
    """Whether a config() call has a computed argument, or runs only under a condition."""


def without_plain_config(text: str) -> str:
    """Drop a leading config() that calls nothing. It prints no SQL, and is slow to parse."""
    return _PLAIN_CONFIG.sub("", text)


def text_of(graph: Graph, node: Node) -> ModelText:
    """`read_text`, cached between runs, since parsing Jinja is the slowest part of planning."""
    calls, *flags = graph.source.remember("calls", node, lambda: read_text(node.code.text))
    return ModelText([Call(*call) for call in calls], *flags)


def read_text(text: str) -> ModelText:
    try:
        tree = JINJA.parse(without_plain_config(text))
    except TemplateSyntaxError:  # dbt reports this error itself.
        return ModelText()
    own_names = {name.name for name in tree.find_all(jinja.Name) if name.ctx != "load"}
    calls = list(_calls(tree, own_names, is_conditional=False))
    names_bound = any(map(_is_bound, tree.find_all((jinja.Getattr, jinja.Getitem))))
    names_trim = names_bound or any(call.macro == "in_batch" for call in calls)
    configs = (
        call for call in tree.find_all(jinja.Call) if call.node == jinja.Name("config", "load")
    )
    is_computed = any(len(list(config.find_all(jinja.Name))) > 1 for config in configs)
    is_computed |= any(call.macro == "config" and call.is_conditional for call in calls)
    return ModelText(calls, names_trim, is_computed)


def _calls(node: jinja.Node, own_names: set[str], is_conditional: bool) -> Iterator[Call]:
    match node:
        case jinja.Call(node=jinja.Name(name=macro)) if macro not in own_names:
            yield _call(node, macro, "", is_conditional)
        case jinja.Call(node=jinja.Getattr(node=jinja.Name(name=owner), attr=macro)):
            yield _call(node, macro, None if owner in own_names else owner, is_conditional)
        case jinja.Call(node=jinja.Getattr(attr=macro)):
            yield _call(node, macro, None, is_conditional)
    is_conditional |= isinstance(node, jinja.If | jinja.CondExpr | jinja.For | jinja.And | jinja.Or)
    for child in node.iter_child_nodes():
        yield from _calls(child, own_names, is_conditional)


def _call(node: jinja.Call, macro: str, owner: str | None, is_conditional: bool) -> Call:
    keywords = {
        keyword.key: _literal(keyword.value)
        for keyword in node.kwargs
        if keyword.value != jinja.Const(None)
    }
    return Call(macro, owner, [_literal(value) for value in node.args], keywords, is_conditional)


def _literal(node: jinja.Expr) -> str | None:
    return str(node.value).removesuffix(".0") if isinstance(node, jinja.Const) else None


def _is_bound(node: jinja.Node) -> bool:
    match node:
        case jinja.Getattr(attr=name) | jinja.Getitem(arg=jinja.Const(value=name)):
            return name in _BOUNDS
    return False
