"""Gaussian densities that take the variance for the standard deviation."""

from collections.abc import Iterator

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.tolerance import Tolerance
from mlclass._core.tracer.graph import TracedValue
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.scripts.evidence import Evidence, find_descendants
from mlclass.grader.scripts.records import build_diagnostic

ROUNDING = Tolerance(1e-9)
MIN_SCALE_ERROR = 1e-3  # a variance this close to 1 is also the standard deviation


def check_density_scale(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report the first value that is the density with the estimated variance as its scale."""
    for call in evidence.find_calls("estimateGaussian"):
        X, results = call.arguments.get("X"), call.call.results
        if not X or len(results) != 2 or X.data.shape != X.shape or len(X.shape) != 2:
            continue
        mu, variance = (result.data for result in results)
        if not (mu.shape == variance.shape == X.shape[1:] and _is_variance(variance, X.data)):
            continue
        estimated = find_descendants([call.call.results[1]])
        for value in evidence.values:
            if value in estimated and _has_variance_as_scale(value, mu, variance):
                yield build_diagnostic("variance-as-deviation", value.statement)
                return


def _is_variance(estimate: np.ndarray, X: np.ndarray) -> bool:
    is_variance = any(match_entries(estimate, X.var(axis=0, ddof=ddof)).all() for ddof in (0, 1))
    return is_variance and bool(np.all(np.abs(estimate - 1) > MIN_SCALE_ERROR))


def _has_variance_as_scale(value: TracedValue, mu: np.ndarray, variance: np.ndarray) -> bool:
    """Return whether `value` holds such densities of its operands, for a feature or for all."""
    if not value.shape or value.data.shape != value.shape or len(value.shape) > 2:
        return False
    columns = value.data.reshape(len(value.data), -1).T
    for operand in value.inputs:
        if operand.data.shape == (len(value.data), len(mu)):
            z = (operand.data - mu) / variance
            densities = np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * variance)
            for expected in (*densities.T, densities.prod(axis=1)):
                matches = match_entries(columns, expected, ROUNDING).all(axis=1)
                if expected.any() and matches.any():
                    return True
    return False
