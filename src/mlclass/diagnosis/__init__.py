"""Bias and variance diagnosis, as the lectures teach it, for any table."""

from mlclass.diagnosis.pipeline import diagnose
from mlclass.diagnosis.result import Diagnosis

__all__ = ["Diagnosis", "diagnose"]
