"""What tells one of our jobs from any other run_results.json. The plugin imports only this."""

MARK_PREFIX = "tag:dbt_cascade_job_"
"""The start of a selector in `--exclude` that matches nothing."""
ONLY_APPLY = "none: run this job with `dbt-cascade apply`"
"""In place of the schema version, it stops even a dbt that lacks our plugin."""
