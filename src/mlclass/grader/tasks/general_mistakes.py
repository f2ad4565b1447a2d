"""Mistakes that any function can make. They are tried after a task's own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlclass.grader.model.cases import OutputValues, TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.model.messages import Verbatim
from mlclass.grader.model.task import Task, mistake

LOOP_HINT = Verbatim("Octave's 1:n has n iterations, as range(n) does; range(1, n) has n - 1.")

# By description: the factor by which the result is wrong
WRONG_FACTORS: dict[str, Callable[[TestCase], float]] = {
    "twice what it should be": lambda case: 2,
    "half what it should be": lambda case: 0.5,
    "of the wrong sign": lambda case: -1,
    "m times too large: it is not divided by m": lambda case: case.m,
    "2m times too large: it is not divided by 2m": lambda case: 2 * case.m,
    "m² times too large: / 2 * m multiplies by m": lambda case: case.m**2,
    "m times too small: it is divided by m twice": lambda case: 1 / case.m,
    "divided by m - 1, not by m": lambda case: case.m / (case.m - 1),
    "divided by the number of columns, not by m": lambda case: case.m / case.X.shape[1],
}
MISSING_ENTRIES = {
    "lacks its last entry": lambda vector: vector[:-1],
    "has 0 for its last entry": lambda vector: np.append(vector[:-1], 0),
    "has 0 for its first entry": lambda vector: np.append(0, vector[1:]),
}


def simulate_integer_division(case: TestCase) -> OutputValues:
    """Integer division, which Python 2 applies to 1 / m too, zeroes a factor of your {output}."""
    unchanged = {name: case.inputs[name] for name in case.expected if name in case.inputs}
    return unchanged or dict.fromkeys(case.expected, lambda value: not value.any())


def simulate_zero_output(case: TestCase) -> OutputValues:
    """Your {output} is all zeros."""
    return {name: np.zeros_like(value) for name, value in case.expected.items()}


def simulate_wrong_scale(case: TestCase, factor: Callable[[TestCase], float]) -> OutputValues:
    """Your {output} is {variant}."""
    return {name: value * factor(case) for name, value in case.expected.items()}


def simulate_not_summed(case: TestCase) -> OutputValues:
    """Your {output} is an array whose sum is the expected value: one axis is not summed."""
    data_term = case.replace(lambda_=0).expected["J"]
    penalty = case.expected["J"] - data_term  # which may have been added to every entry

    def has_expected_sum(J: np.ndarray) -> bool:
        totals = data_term + penalty * np.array([1, J.size])
        return J.size > 1 and bool(match_entries(J.sum(), totals).any())

    return {"J": has_expected_sum}


def simulate_loop_off_by_one(case: TestCase, drop_entry: Callable[[Any], Any]) -> OutputValues:
    """Your {output} {variant}, as when a loop or a slice is off by one."""
    return {
        name: drop_entry(value)
        for name, value in case.expected.items()
        if value.ndim == 1 and name not in case.inputs
    }


def register_general_mistakes(tasks: Sequence[Task]) -> None:
    """Append each mistake of this module to those of `tasks` that it applies to."""
    averaging = [task for task in tasks if task.behaviour.averages]
    mistake(
        averaging,
        id="integer_division",
        hint="Write /, not //; in Python 2, 1.0 / m.",
        applies_to=lambda features: features.has_operation("FloorDiv"),
        is_specific=False,
    )(simulate_integer_division)
    mistake(
        tasks,
        id="left_zero",
        hint="Check that the computed value is assigned to the variable that is returned.",
        is_specific=False,
    )(simulate_zero_output)
    mistake(
        averaging,
        id="scaled",
        hint="Check the divisor: 2 * m needs parentheses.",
        variants=WRONG_FACTORS,
        is_specific=False,
    )(simulate_wrong_scale)
    mistake(
        [task for task in tasks if "J" in task.output_names],
        id="not_summed",
        hint="np.sum adds along every axis; the built-in sum along axis 0 only.",
    )(simulate_not_summed)
    mistake(
        [task for task in averaging if task.output_names != ["J"]],
        id="loop_one_short",
        hint=LOOP_HINT,
        variants=MISSING_ENTRIES,
    )(simulate_loop_off_by_one)
    # A curve may omit its first point on purpose, but a gradient may not.
    mistake(
        [task for task in averaging if task.outputs.any_suffices],
        id="loop_one_short",
        hint=LOOP_HINT,
        variants={"lacks its first entry": lambda vector: vector[1:]},
    )(simulate_loop_off_by_one)
