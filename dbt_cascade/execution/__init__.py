"""Running a plan: the job, its stages, the journal, the checks before a write, and the steps."""
