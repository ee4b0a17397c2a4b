"""Run `make benchmark`, or `make benchmark ONLY="planning backfill"`."""
