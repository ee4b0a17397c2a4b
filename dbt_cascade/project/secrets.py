"""Keep the values of `DBT_ENV_SECRET_*` variables out of all that we write."""

import os
import re

from dbt_cascade.errors import RequestError

PREFIX = "DBT_ENV_SECRET"
# A shorter value, such as the user name `dbt`, turns up in ordinary text by chance.
_SHORTEST = 6


def scrub(text: str) -> str:
    for value in _secrets().values():
        text = text.replace(value, "*****")
    return text


def refuse_secrets(text: str, option: str) -> None:
    """`text` is about to be recorded in the plan and the job."""
    named = re.findall(rf"{PREFIX}\w*", text)
    held = [name for name, value in _secrets().items() if value in text]
    if found := named or held:
        raise RequestError(
            f"{option} holds the secret {found[0]}, and would be written into the plan and the "
            "job. Leave it in the environment and read it with env_var() in profiles.yml."
        )


def _secrets() -> dict[str, str]:
    values = {name: value.strip() for name, value in os.environ.items() if name.startswith(PREFIX)}
    return {name: value for name, value in values.items() if len(value) >= _SHORTEST}
