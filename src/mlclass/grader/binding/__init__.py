"""Argument binding: enumerate the ways in which a function may expect to be called."""
