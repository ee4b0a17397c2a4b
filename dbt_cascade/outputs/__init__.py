"""Render plans and audits as text, JSON, Markdown and HTML."""
