"""What a model's text shows of how it reads and trims. The macros' guards apply the same rules."""

from __future__ import annotations

import re
from dataclasses import dataclass

READ_MACROS = frozenset({"wref", "wsource", "window_start", "window_end"})

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A tag ends where its braces balance, as config(meta={'a': {'b': 1}}) holds a false end.
_INSIDE = rf"(?:{_STRING}|[^{{}}'\"]"
_TAG = r"\{(?=[{%])" + (_INSIDE + r"|\{") * 7 + _INSIDE + r")*\}" * 8
_JINJA = re.compile(rf"(\{{#.*?#\}}|{_TAG})", re.DOTALL)
_CALL = re.compile(
    rf"{_STRING}|(?<!\w)(\.\s*)?(wref|wsource|window_start|window_end|in_batch|ref|source)\s*\("
    r"|(\.\s*)(wref|wsource|window_start|window_end|in_batch|ref|source|render)\s*\("
    r"|(\bbatch(?:\.|\[.)event_time_(?:start|end)\b)",
    re.DOTALL,
)
_ARGUMENTS = re.compile(rf"(?:{_STRING}|[^()'\"]|\((?:{_STRING}|[^()'\"])*\))*", re.DOTALL)
_ARGUMENT = re.compile(rf"\s*(?:(\w+)\s*=\s*)?((?:{_STRING}|[^,])+),?", re.DOTALL)
_LITERAL = re.compile(r"""'([^']*)'|"([^"]*)"|(\d+)(?:\.0+)?""")
_SQL_TEXT = re.compile(
    r"""--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\\\|\\'(?=[\w'])|\\)*'|\$\$.*?\$\$|"[^"]*"|`[^`]*`""",
    re.DOTALL,
)
_SQL_TOKEN = re.compile(
    r"(?<![\w.])over(?=\s*\()|(?:(?<=\))|(?<=\bnulls)|(?<=__jinja__))\s*over\b"
    r"|(?<![\w.])(?:select|where|having|qualify|order\s+by)\b|__in_batch__|[()]"
)


@dataclass(frozen=True, slots=True)
class Call:
    macro: str
    is_bare: bool
    arguments: str

    @property
    def names(self) -> list[str | None]:
        """The positional arguments. None stands for one that is not a literal."""
        return [_literal(value) for key, value in _ARGUMENT.findall(self.arguments) if not key]

    @property
    def keywords(self) -> dict[str, str | None]:
        found = _ARGUMENT.findall(self.arguments)
        return {key: _literal(value) for key, value in found if key and value.strip() != "none"}


@dataclass(frozen=True, slots=True)
class Scan:
    calls: list[Call]
    outline: str
    """The SQL in lower case without comments or strings, and with one word for each Jinja tag."""

    @property
    def trims(self) -> bool:
        return "__in_batch__" in self.outline or "__trim__" in self.outline


def scan(text: str) -> Scan:
    calls, pieces = [], _JINJA.split(text)
    for index in range(1, len(pieces), 2):
        tag, word = pieces[index], " __jinja__ " if pieces[index].startswith("{{") else " "
        for match in () if tag.startswith("{#") else _CALL.finditer(tag):
            macro = match[2] or match[4]
            if macro:
                arguments = _ARGUMENTS.match(tag, match.end())
                calls.append(
                    Call(macro, not (match[1] or match[3]), arguments[0] if arguments else "")
                )
            if macro == "in_batch" and tag.startswith("{{"):
                word = " __in_batch__ "
            elif (macro == "in_batch" or match[5]) and word != " __in_batch__ ":
                word = " __trim__ "
        pieces[index] = word
    return Scan(calls, _SQL_TEXT.sub(_stand_in, "".join(pieces).lower()))


def cuts_before_window(outline: str, event_time: str) -> bool:
    """Whether one select has both an OVER and in_batch() in its WHERE or HAVING."""
    if "over" not in outline:
        return False
    # One frame for each open bracket. Brackets that hold no select belong to the one around them.
    frames = [_Frame(set())]
    for match in _SQL_TOKEN.finditer(outline):
        token, frame = match[0].strip(), frames[-1]
        if token == "(":
            frames.append(_Frame(frame.seen, frame.is_filtering))
        elif token == ")":
            frames = frames[:-1] or frames
        elif token == "select":
            frames[-1] = _Frame(set(), is_select=True)
        elif token in ("over", "__in_batch__"):
            counts = frame.is_filtering
            if token == "over":
                counts = not _is_partitioned_by(outline, match.end(), event_time)
            if counts:
                frame.seen.add(token)
            if len(frame.seen) == 2:
                return True
        elif frame.is_select:
            frame.is_filtering = token in ("where", "having")
    return False


@dataclass(slots=True)
class _Frame:
    seen: set[str]
    is_filtering: bool = False
    is_select: bool = False


def _is_partitioned_by(outline: str, position: int, column: str) -> bool:
    """A window that is partitioned by the event time never looks outside the batch."""
    name = rf"(?:\w+\s*\.\s*)?(?:__name__)?{re.escape(column.lower())}"
    others = r"(?:(?:(?!order\s+by)[^()])*,\s*)?"
    pattern = rf"\s*\(\s*partition\s+by\s+{others}{name}\s*(?:[,)]|order\b)"
    return bool(re.compile(pattern).match(outline, position))


def _stand_in(match: re.Match[str]) -> str:
    text = match[0]
    if "__trim__" in text and text[0] not in "-/":  # SQL has to put a batch's bound in quotes.
        return " __trim__ "
    return " __name__{} ".format(re.sub(r"\W", "_", text[1:-1])) if text[0] in '"`' else " "


def _literal(text: str) -> str | None:
    match = _LITERAL.fullmatch(text.strip())
    return match[match.lastindex or 0] if match else None
