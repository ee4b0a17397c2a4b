"""dbt's options that would destroy data in a planned run, or skip work and report success."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from dbt_cascade.project.runner import as_guest

UNSAFE = {
    "full_refresh": "would replace each table with only the planned batches",
    "empty": "would empty the planned batches",
    "sample": "would replace the planned windows with the sample's",
    "favor_state": "would read the state's tables in place of those just rebuilt",
}
SAFE_VALUES: dict[str, Any] = {
    **{"full_refresh": False, "empty": False, "sample": None, "favor_state": False},
    **{"event_time_start": None, "event_time_end": None},
    **{"resource_types": (), "exclude_resource_types": ()},
}
UNSAFE_VARIABLES = tuple(
    f"{prefix}{name.upper()}" for name in SAFE_VALUES for prefix in ("DBT_", "DBT_ENGINE_")
)
# A plan leaves out the kinds of test that these name, as `dbt build` would.
_READ_BY_PLANNING = ("DBT_EXCLUDE_RESOURCE_TYPES", "DBT_ENGINE_EXCLUDE_RESOURCE_TYPES")


@contextmanager
def ignoring_unsafe_variables(say: Callable[[str], object]) -> Iterator[None]:
    """These variables are meant for other dbt runs, so unset them until the block ends."""
    with as_guest():
        import_module("dbt.cli.main")  # dbt 1.12 loads .env as it is imported.
        names = [n for n in UNSAFE_VARIABLES if os.getenv(n) and n not in _READ_BY_PLANNING]
        hidden = {name: os.environ.pop(name) for name in names}
        for name, value in hidden.items():
            if value.strip().lower() not in ("0", "false"):
                say(f"note: {name} is set. It is not safe for a planned run, so it is ignored.")
        try:
            yield
        finally:
            os.environ.update(hidden)
