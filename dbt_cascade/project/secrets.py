"""Keep the values of `DBT_ENV_SECRET_*` variables out of all that we write."""

import os
import re
from pathlib import Path

from dbt_cascade.errors import RequestError

PREFIX = "DBT_ENV_SECRET"
# A shorter value, such as the user name `dbt`, turns up in ordinary text by chance.
_SHORTEST = 6
# A shell, JSON, YAML and Python each have their own way to write quotes, backslashes and spaces.
_PIECE = re.compile(r"""(?P<quoting>[\s'"\\]+)|.""")
_BY_NUMBER = r"\\+(?:x\w\w|u\w{4}|U\w{8})"
_ANY_QUOTING = rf"""(?:{_BY_NUMBER}|\\+[nrt]|[\s'"\\]){{1,24}}"""


def scrub(text: str) -> str:
    """All secrets are found first. Hiding one would stop another that overlaps it from matching."""
    spans = (found.span() for pattern in _patterns().values() for found in pattern.finditer(text))
    pieces, hidden_until = [], 0
    for start, end in sorted(spans):
        if start >= hidden_until:
            pieces += [text[hidden_until:start], "*****"]
        hidden_until = max(hidden_until, end)
    return "".join([*pieces, text[hidden_until:]])


def refuse_secrets(record: object, project_dir: object, target: object) -> None:
    """Raise if `record` holds a secret, unless the project's path or the target shows it anyway."""
    recorded, public = repr(record), f"{project_dir} {Path.home()} {target}"
    held = [
        name
        for name, pattern in _patterns().items()
        if pattern.search(recorded) and not pattern.search(public)
    ]
    if found := held or re.findall(rf"{PREFIX}\w*", recorded):
        raise RequestError(
            f"one of the options holds the secret {found[0]}, and would be written into the plan "
            "and the job. Leave it in the environment and read it with env_var() in profiles.yml."
        )


def _patterns() -> dict[str, re.Pattern[str]]:
    """Each matches a secret however often it was quoted."""
    values = {name: os.environ[name].strip() for name in os.environ if name.startswith(PREFIX)}
    return {
        name: re.compile(_PIECE.sub(_however_written, value))
        for name, value in values.items()
        if len(value) >= _SHORTEST
    }


def _however_written(piece: re.Match[str]) -> str:
    if piece["quoting"]:
        return _ANY_QUOTING
    letter = re.escape(piece[0])
    if piece[0].isascii() and piece[0].isprintable():
        return letter
    most_escapes = 2 if ord(piece[0]) > 0xFFFF else 1  # JSON writes an emoji as two.
    return f"(?:{letter}|(?:{_BY_NUMBER}){{1,{most_escapes}}})"
