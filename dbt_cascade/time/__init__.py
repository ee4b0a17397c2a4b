"""Grains, calendar steps and sets of half-open UTC ranges. No clock, no I/O, no dbt."""
