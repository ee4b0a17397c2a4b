"""The parts of dbt's run_results.json that we write ourselves."""

from __future__ import annotations

from typing import Any

RESULTS_FILE = "run_results.json"
RESULTS_SCHEMA = "https://schemas.getdbt.com/dbt/run-results/v6.json"


def node_result(status: str) -> dict[str, Any]:
    """The smallest entry of run_results.json that dbt accepts, without its `unique_id`."""
    unset = ("message", "failures", "compiled", "compiled_code", "relation_name")
    empty = {"timing": [], "thread_id": "", "execution_time": 0, "adapter_response": {}}
    return {"status": status, **dict.fromkeys(unset), **empty}
