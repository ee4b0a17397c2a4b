"""Keep the values of `DBT_ENV_SECRET_*` variables out of all that we write."""

import os
import re
from pathlib import Path

from dbt_cascade.errors import RequestError

PREFIX = "DBT_ENV_SECRET"
# A shorter value, such as the user name `dbt`, turns up in ordinary text by chance.
_SHORTEST = 6
# What a shell, JSON, YAML or Python may write in place of a quote, a backslash and the like.
_ESCAPABLE = re.compile(r"""[^!-~]|['"\\]""")
_ESCAPED = r"""(?:\\+(?:[nrt]|x\w\w|u\w{4}|U\w{8})|[^!-~]|['"\\]){1,24}"""


def scrub(text: str) -> str:
    for pattern in _patterns().values():
        text = pattern.sub("*****", text)
    return text


def refuse_secrets(record: object, project_dir: object, target: object) -> None:
    """`record` is about to be written. A value that is part of these names is no secret."""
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
        name: re.compile(
            _ESCAPED.join(map(re.escape, re.split(f"(?:{_ESCAPABLE.pattern})+", value)))
        )
        for name, value in values.items()
        if len(value) >= _SHORTEST
    }
