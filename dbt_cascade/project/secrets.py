"""Keep the values of `DBT_ENV_SECRET_*` variables out of all that we write."""

import os
import re

from dbt_cascade.errors import RequestError

PREFIX = "DBT_ENV_SECRET"


def scrub(text: str) -> str:
    for pattern in _patterns().values():
        text = pattern.sub("*****", text)
    return text


def refuse_secrets(text: str, option: str) -> None:
    """`text` is about to be recorded in the plan and the job."""
    named = re.findall(rf"{PREFIX}\w*", text)
    held = [name for name, pattern in _patterns().items() if pattern.search(text)]
    if found := named or held:
        raise RequestError(
            f"{option} holds the secret {found[0]}, and would be written into the plan and the "
            "job. Leave it in the environment and read it with env_var() in profiles.yml."
        )


def _patterns() -> dict[str, re.Pattern[str]]:
    """A short secret counts only as a word of its own, or it would be found everywhere."""
    secrets = {name: value.strip() for name, value in os.environ.items() if name.startswith(PREFIX)}
    return {
        name: re.compile(
            re.escape(value) if len(value) >= 8 else rf"(?<!\w){re.escape(value)}(?!\w)"
        )
        for name, value in secrets.items()
        if value
    }
