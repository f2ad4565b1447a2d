"""Invocation: call a function under one hypothesis, and record an observation."""
