"""How to recognize our job among other run_results.json files. The plugin imports only this."""

MARK_PREFIX = "tag:dbt_cascade_job_"
"""The start of a selector in `--exclude` that matches nothing."""
ONLY_APPLY = "none: run this job with `dbt-cascade apply`"
"""Written in place of the schema version, so that even a dbt without our plugin refuses the job."""
