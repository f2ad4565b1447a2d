"""Test a value for a fault by running the function with the reference's value in its place.

The replacement is an assignment appended to the statement, so it runs as any patch does. It is
tried only for a statement that ran once, since a literal cannot vary between iterations.
"""

from collections import Counter

import numpy as np

from mlclass._core.source.lexer import Language, get_line_number
from mlclass._core.source.outline import Outline
from mlclass._core.tracer.graph import Trace, TracedValue
from mlclass.grader.localisation.agreement import (
    ValueSet,
    find_nested_writers,
    insert_zero_bias,
    is_constant,
    select_fractions,
    to_real,
)
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.repair.search import PatchRunner, Version

# These bound the calls that substitution makes for one value, and for one test case.
MAX_CANDIDATE_COUNT, CALL_BUDGET = 24, 150
MAX_LITERAL_SIZE = 400


class Substitution:
    """Replaces values of `trace` with those of `reference`, in calls of `runner` on `case`."""

    def __init__(self, runner: PatchRunner, case: TestCase, trace: Trace, reference: Trace) -> None:
        self.runner, self.case, self.budget = runner, case, float(CALL_BUDGET)
        self.step_counts = Counter(step.statement for call in trace.calls for step in call.steps)
        computed = ValueSet(value.data for value in trace.values if not value.is_text)
        distinct = {
            (value.key, value.data.tobytes()): value
            for value in reference.values
            if not value.is_text and value.data.size <= MAX_LITERAL_SIZE
            if np.isfinite(value.data).all()
        }
        self.counterparts = list(distinct.values())
        self.padded = [
            insert_zero_bias(np.atleast_1d(v.data)) for v in self.counterparts if v.data.any()
        ]
        self.missing = [
            value
            for value in self.counterparts
            if not (is_constant(value.data) or computed.has_array(to_real(value.data)))
        ]

    def find_replacement(self, value: TracedValue, output: str, by_name: bool) -> np.ndarray | None:
        """Return an array with which, in place of `value`, `output` is right. "" is any output.

        If `by_name`, only the reference's variable of the same name is tried.
        """
        statement = value.statement
        is_assigned_once = statement.writes == (value.name,) and self.step_counts[statement] == 1
        is_initial = is_constant(value.data) and bool(find_nested_writers(value))
        if (
            not is_assigned_once
            or is_initial
            or statement.keyword
            or statement.loop
            or value.is_argument
            or self.budget <= 0
        ):
            return None
        candidates = self.list_candidates(value, output, by_name)
        for start in range(0, len(candidates), self.runner.batch_size):
            arrays = candidates[start : start + self.runner.batch_size]
            versions = [(self.build_version(value, array), 0) for array in arrays]
            screenings = self.runner.screen_versions(versions, self.case)
            self.budget -= sum(screening.work for screening in screenings)
            for array, screening in zip(arrays, screenings, strict=True):
                if output in screening.passed or (screening.passed and not output):
                    return array
            if self.budget <= 0:
                break
        return None

    def list_candidates(self, value: TracedValue, output: str, by_name: bool) -> list[np.ndarray]:
        """Return the reference's arrays that `value` may be meant as, the likeliest first."""
        candidates = [other.data for other in self.counterparts if other.key == value.key]
        outputs = [self.case.expected[output]] if output else self.case.expected.values()
        # An output of labels could be right by chance, and a size could stand for any factor.
        is_continuous = all(select_fractions(array).size for array in outputs)
        if is_continuous and not (by_name or is_constant(value.data)):
            candidates += [v.data for v in self.missing if v.data.size == value.data.size]
            candidates += [array for array in self.padded if array.size == value.data.size]
            candidates += [v.data for v in self.missing if v.shape and value.shape]
        arrays = {}
        for array in candidates:
            array = array.T if array.shape != value.shape == array.shape[::-1] else array
            if not np.array_equal(array, value.data):
                arrays[array.tobytes()] = array
        by_overlap = sorted(arrays.values(), key=lambda array: -count_shared(array, value.data))
        return by_overlap[:MAX_CANDIDATE_COUNT]

    def build_version(self, value: TracedValue, array: np.ndarray) -> Version:
        """Return the sources in which `array` is assigned to `value`, after its statement."""
        runner = self.runner
        line = runner.find_line(value.statement.file, value.statement.absolute_line)
        assert line
        unit, text = line[0], runner.original[line[0]]
        statements = Outline(text, runner.language).statements
        end = max(s.end for s in statements if get_line_number(text, s.start) <= line[1])
        assignment = format_assignment(value, array, runner.language)
        patched = f"{text[:end]}; {assignment}{text[end:]}"
        return (*runner.original[:unit], patched, *runner.original[unit + 1 :])


def count_shared(left: np.ndarray, right: np.ndarray) -> int:
    """Return how many entries of two arrays agree, which is 0 if their shapes differ."""
    return int(match_entries(left, right).sum()) if left.shape == right.shape else 0


def format_assignment(value: TracedValue, array: np.ndarray, language: Language) -> str:
    """Return code that assigns `array` to the variable of `value`.

    If their shapes are equal, the variable keeps its type and its axes of length 1.
    """
    name, keeps_shape = value.name, value.shape == array.shape
    if language is Language.OCTAVE:
        shape = f"size({name})" if keeps_shape else [*array.shape, 1, 1]
        return f"{name} = reshape({to_real(array).ravel('F').tolist()}, {shape})"
    numpy, literal = "__import__('numpy')", array.tolist()
    if not keeps_shape:
        return f"{name} = {numpy}.array({literal})"
    zeros = f"{numpy}.zeros_like({name}, {array.dtype.name!r})"
    return f"{name} = {zeros} + {numpy}.reshape({literal}, {numpy}.shape({name}))"
