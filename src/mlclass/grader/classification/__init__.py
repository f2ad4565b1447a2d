"""Classification: turn evaluations into results, and attribute faults to their root cause."""
