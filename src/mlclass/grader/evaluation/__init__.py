"""Evaluation: compare an observation with the expected outputs and the known mistakes."""
