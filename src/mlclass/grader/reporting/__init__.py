"""Reporting: render results as text, JSON and CSV."""
