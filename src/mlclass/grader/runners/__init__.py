"""Runners: take the functions of each language through the stages, in a guarded process."""
