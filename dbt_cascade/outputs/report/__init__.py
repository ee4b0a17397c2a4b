"""The plan for people to review: a self-contained page, and a table for notebooks."""

from dbt_cascade.outputs.report.notebook import render_notebook
from dbt_cascade.outputs.report.page import render_report
from dbt_cascade.outputs.report.running import Running

__all__ = ["Running", "render_notebook", "render_report"]
