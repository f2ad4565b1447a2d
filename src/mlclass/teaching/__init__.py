"""The learner's starting point: `start`, `show` and the lessons."""
