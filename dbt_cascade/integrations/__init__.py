"""Thin adapters for orchestrators. Each needs its extra installed."""
