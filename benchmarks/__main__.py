"""Print each benchmark as a Markdown table. Every ratio compares timings from this one run."""

import compileall
import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import dbt_cascade

PARTS = (
    "planning",
    "backfill",
    "peers",
    "repairs",
    "expected_times",
    "long_jobs",
    "cascade_scale",
    "interfaces",
    "macro_overhead",
    "report_load",
    "audit_scale",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"no benchmark {', '.join(unknown)}. Choose from: {' '.join(PARTS)}")
    os.environ["DO_NOT_TRACK"] = "1"
    # As pip leaves an installed package, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(dbt_cascade.__file__).parent, quiet=1)
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"{machine}, dbt-core {version('dbt-core')}, DuckDB {version('duckdb')}")
    for part in sys.argv[1:] or PARTS:
        print(f"\n## {part}\n", flush=True)
        import_module(f"benchmarks.{part}").main()
