"""Run a learner's scripts, to record how they call each function and to grade them."""
