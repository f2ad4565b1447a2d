"""Repair: locate the faulty line by finding a small patch with which the function passes."""
