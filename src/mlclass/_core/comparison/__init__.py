"""Compare a Python value with an expected value, and explain a mismatch."""
