"""Call dbt in-process, as a guest in someone else's program."""

from __future__ import annotations

import gc
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from dbt_cascade.errors import ProjectError
from dbt_cascade.project.secrets import scrub

if TYPE_CHECKING:
    from dbt.cli.main import dbtRunnerResult
    from dbt.contracts.graph.manifest import Manifest

# Each dbtRunner call replaces dbt's global flags and adapters.
_TURNS = threading.RLock()

# dbt makes millions of long-lived objects, and scanning them again and again is a fifth of its
# time. Never collecting would double the memory of a full parse, so collect young ones, rarely.
_RARE_COLLECTIONS = (1_500_000, 1_000_000, 1_000_000)
_COLLECTIONS_IN_A_RUN = (50_000, 5, 10)

# These override what `DBT_*` variables or project flags ask for, where this dbt has them.
_OVERRIDES = (
    "--log-level=none",
    "--log-level-file=none",
    "--no-send-anonymous-usage-stats",
    "--no-upload-to-artifacts-ingest-api",
    "--no-use-colors",
    "--partial-parse-file-diff",
    "--print",
    "--no-use-v2-parser",
    "--no-hints-enabled",
)
_FIXES = {
    "Could not find adapter type": "Install that adapter (dbt-<type>) beside dbt-cascade.",
    "Could not find profile named": "Add it to profiles.yml, or name another with --profiles-dir.",
    "does not have a target named": "Name one of those with --target.",
    "Env var required but not provided": "Set that variable, or give env_var() a default.",
    "Syntax error near line": "If that line looks right, look for a tab or a no-break space in it.",
    "codec can't decode": "One of the project's files is not UTF-8. Save it as UTF-8.",
}


@contextmanager
def as_guest() -> Iterator[None]:
    """Wait until no other thread uses dbt, and afterwards restore the globals that dbt changes."""
    with _TURNS:
        root = logging.getLogger()
        had_handlers = bool(root.handlers)
        variables = set(os.environ)
        was_collecting, thresholds = gc.isenabled(), gc.get_threshold()
        gc.set_threshold(*_RARE_COLLECTIONS)
        gc.enable()
        try:
            yield
        finally:
            for name in set(os.environ) - variables:  # dbt 1.12 loads .env and never unsets it.
                del os.environ[name]
            if not had_handlers:  # Its telemetry library calls basicConfig on import.
                root.handlers.clear()
            gc.set_threshold(*thresholds)
            if not was_collecting:
                gc.disable()


@contextmanager
def collecting_garbage() -> Iterator[None]:
    """Unlike a parse, each batch leaves all that it made as garbage. Call it inside `as_guest`."""
    if not gc.get_freeze_count():  # Objects that the host program froze must stay frozen.
        gc.freeze()  # Thawing makes all objects old, so that young collections pass over them.
        gc.unfreeze()
    gc.set_threshold(*_COLLECTIONS_IN_A_RUN)
    try:
        yield
    finally:
        gc.set_threshold(*_RARE_COLLECTIONS)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="dbt-cascade-") as folder:
        yield Path(folder)


def attempt(
    args: Sequence[str],
    manifest: Manifest | None = None,
    on_event: Callable[[Any], None] | None = None,
) -> dbtRunnerResult:
    """Run a dbt command silently. Warnings stay warnings. Call it inside `as_guest`."""
    from dbt.cli.main import cli

    known = {flag for param in cli.params for flag in (*param.opts, *param.secondary_opts)}
    overrides = [flag for flag in _OVERRIDES if flag.partition("=")[0] in known]
    with scratch_folder() as logs:
        command = [*args, *overrides, f"--log-path={logs}"]
        result = call_dbt([*command, "--warn-error-options={}"], manifest, on_event)
        # dbt refuses both ways of making warnings errors at once, so override the one in use.
        if "not allowed with argument warn_error" in str(result.exception):
            result = call_dbt(command, manifest, on_event, warn_error=False)
    return result


def call_dbt(
    args: Sequence[str],
    manifest: Manifest | None,
    on_event: Callable[[Any], None] | None,
    **flags: Any,
) -> dbtRunnerResult:
    """`flags` win over the environment and the project. Call it inside `as_guest`."""
    from dbt.cli.main import dbtRunner
    from dbt_common.events.event_manager_client import cleanup_event_logger

    # Until dbt has read its flags, it would print errors to stdout, each with a traceback.
    cleanup_event_logger()
    with _same_behavior_flags():
        result = dbtRunner(manifest, [on_event] if on_event else []).invoke([*args], **flags)
    cleanup_event_logger()
    if result.exception is not None and not isinstance(result.exception, Exception):
        raise result.exception  # dbtRunner swallows Ctrl-C.
    return result


@contextmanager
def _same_behavior_flags() -> Iterator[None]:
    """Each new adapter appends to this global list, which makes every later call slower."""
    from dbt.adapters.base import impl

    flags = getattr(impl, "DEFAULT_BASE_BEHAVIOR_FLAGS", [])
    count = len(flags)
    try:
        yield
    finally:
        del flags[count:]


def invoke(
    args: Sequence[str],
    doing: str,
    manifest: Manifest | None = None,
    on_event: Callable[[Any], None] | None = None,
) -> Any:
    """`attempt`, returning the command's result and raising its failure."""
    result = attempt(args, manifest, on_event)
    if result.exception is not None:
        raise ProjectError(f"dbt could not {doing}: {explain(result.exception)}")
    return result.result


def explain(error: object) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m|^\s*Runtime Error\n", "", str(error), flags=re.MULTILINE).strip()
    fixes = [fix for symptom, fix in _FIXES.items() if symptom in text]
    return scrub("\n".join([text or type(error).__name__, *fixes]))
