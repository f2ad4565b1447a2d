"""Read a constant that a function hard-codes from its outputs, where it returns that constant.

A validation curve returns its own values of lambda, however its code computes them.
"""

from dataclasses import replace

import numpy as np

from mlclass.grader.invocation.python import PythonHypothesis
from mlclass.grader.model.input_adapters import Array
from mlclass.grader.search.convergence import PythonEvaluation

MAX_GRID_SIZE = 200  # bounds the fits that the reference makes for one test case


def refit_hypothesis(evaluation: PythonEvaluation) -> PythonHypothesis | None:
    """Return the hypothesis of `evaluation` with the first grid that it returned assumed.

    Return None if it assumes no grid, or if that already explains an output.
    """
    hypothesis, role = evaluation.hypothesis, evaluation.task.outputs.optional_first
    assumed, grids = dict(hypothesis.assumed), list(filter(is_grid, evaluation.last_values))
    if role not in assumed or evaluation.has_evidence or not grids:
        return None
    settings = tuple((assumed | {role: tuple(grids[0].tolist())}).items())
    binding = replace(hypothesis.binding, assumed=settings)
    return replace(hypothesis, assumed=settings, binding=binding)


def is_grid(value: Array) -> bool:
    """Return whether `value` is a short vector of finite, non-negative, increasing numbers."""
    if value.ndim != 1 or not 1 < len(value) <= MAX_GRID_SIZE:
        return False
    return bool(value[0] >= 0 and (np.diff(value) > 0).all() and np.isfinite(value[-1]))
