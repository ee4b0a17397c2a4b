"""A plan as text, JSON, HTML, a job, steps and a script."""
