"""Render a model's Jinja with no connection, with placeholders for its parents and its batch."""
