"""The optimisers that the course supplies, and least squares."""
