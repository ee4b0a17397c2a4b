"""Plan exactly which dbt microbatches a change reaches.

dbt imports every installed `dbt_*` package in each of its commands, so this module imports
nothing until a name is asked for.
"""

TYPE_CHECKING = False  # Importing `typing` alone would take longer than all the rest.
if TYPE_CHECKING:
    from dbt_cascade.api.auditing import Audit as Audit
    from dbt_cascade.api.build_rounds import Applied as Applied
    from dbt_cascade.api.explaining import why as why
    from dbt_cascade.api.plan_result import Plan as Plan
    from dbt_cascade.api.projects import Project as Project
    from dbt_cascade.api.resuming import resume as resume
    from dbt_cascade.api.shortcuts import apply as apply
    from dbt_cascade.api.shortcuts import audit as audit
    from dbt_cascade.api.shortcuts import check as check
    from dbt_cascade.api.shortcuts import fix as fix
    from dbt_cascade.api.shortcuts import plan as plan
    from dbt_cascade.errors import CascadeError as CascadeError
    from dbt_cascade.time.ranges import Window as Window

__version__ = "0.2.0"

_HOMES = {
    "Applied": "api.build_rounds",
    "Audit": "api.auditing",
    "CascadeError": "errors",
    "Plan": "api.plan_result",
    "Project": "api.projects",
    "Window": "time.ranges",
    "apply": "api.shortcuts",
    "audit": "api.shortcuts",
    "check": "api.shortcuts",
    "fix": "api.shortcuts",
    "plan": "api.shortcuts",
    "resume": "api.resuming",
    "why": "api.explaining",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name == "plugins":
        return _plugins()
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def _plugins() -> list[type]:
    """dbt asks for the plugins in every command, so an error of ours must not make dbt fail."""
    try:
        from dbt_cascade.plugin import RetryGuard
    except Exception:
        return []
    return [RetryGuard]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
