"""Compare a registered function with its .m file on the same seeded cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.rendering import render_comparison
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import Handle, Octave, OctaveError, Reply
from mlclass._course.samples import select_functions
from mlclass._course.spec import FunctionSpec, ParityCase, get_reference_path


@dataclass(frozen=True)
class ParityResult:
    """A rendered row of the `parity` report, for a function or a driver."""

    exercise: str
    function: str
    verdict: Verdict
    file: str
    name: str
    cause: str = ""
    cases: int = 0
    worst_error: float = 0.0
    notes: Sequence[str] = ()
    note_codes: Sequence[str] = ()  # one for each of `notes`
    location: SourceLocation | None = None  # where a user's driver diverges from the reference


@dataclass(frozen=True)
class CaseResult:
    """The outcome of one case. `failure` is empty if every output matches."""

    case: ParityCase
    reply: Reply
    relative_error: float = 0.0
    failure: str = ""


def check_reference(octave: Octave, spec: FunctionSpec) -> ParityResult:
    """Compare the Python function of `spec` with its reference .m file, edge cases included."""
    path = get_reference_path(spec.exercise)
    results = run_cases(octave, spec, spec.generate_cases(), spec.m_file, path)
    return summarise_cases(spec, spec.m_file, results)


def run_cases(
    octave: Octave,
    spec: FunctionSpec,
    cases: list[ParityCase],
    m_file: Path,
    path: Sequence[Path],
    *,
    timeout: float = 120.0,
) -> list[CaseResult]:
    """Run `m_file` on all `cases` in one round trip, and compare each reply with Python's."""
    batch = [convert_arguments(case.args) for case in cases]
    replies = octave.run(m_file, batch, nout=len(spec.outputs), path=path, timeout=timeout)
    return [evaluate_case(spec, case, reply) for case, reply in zip(cases, replies, strict=True)]


def convert_arguments(args: Sequence[Any]) -> tuple[Any, ...]:
    """Return `args` for Octave: each function among them becomes a handle."""
    return select_functions(args, lambda function: Handle(function.octave))


def evaluate_case(spec: FunctionSpec, case: ParityCase, reply: Reply) -> CaseResult:
    """Call the Python function on `case`, and compare its outputs with Octave's `reply`."""
    if reply.error:
        return CaseResult(case, reply, np.inf, reply.error)
    worst_error = 0.0
    outputs = zip(spec.outputs, spec.call(*case.args), reply.outputs, strict=True)
    for name, actual, expected in outputs:
        if name != "~":
            tolerance = Tolerance(spec.get_rtol(name, case.args), scale=Scale.ARRAY)
            comparison = compare_values(spec.summarise(actual), spec.summarise(expected), tolerance)
            if not comparison.ok:
                return CaseResult(
                    case, reply, comparison.error, render_comparison(comparison, name)
                )
            worst_error = max(worst_error, comparison.error)
    return CaseResult(case, reply, worst_error)


def summarise_cases(spec: FunctionSpec, m_file: Path, results: list[CaseResult]) -> ParityResult:
    """Return the report row for `results`. Its cause describes the smallest failing case."""
    verdict, cause = Verdict.RIGHT, ""
    if failures := [result for result in results if result.failure]:
        smallest = min(failures, key=lambda result: count_entries(result.case))
        verdict = Verdict.ERROR if smallest.reply.error else Verdict.WRONG
        cause = (
            f"{len(failures)} of {len(results)} cases fail. With {format_case(smallest.case)}: "
            f"{smallest.failure}"
        )
    worst_error = max(result.relative_error for result in results)
    return ParityResult(
        spec.exercise,
        spec.label,
        verdict,
        str(m_file),
        m_file.stem,
        cause,
        len(results),
        worst_error,
    )


def build_error_result(spec: FunctionSpec, m_file: Path, error: OctaveError) -> ParityResult:
    """Return the report row for an `m_file` that timed out or crashed Octave."""
    return ParityResult(
        spec.exercise, spec.label, Verdict.ERROR, str(m_file), m_file.stem, str(error)
    )


def count_entries(case: ParityCase) -> int:
    return sum(getattr(argument, "size", 1) for argument in case.args)


def format_case(case: ParityCase) -> str:
    arguments = ", ".join(map(format_argument, case.args))
    return f"arguments ({arguments})" + (f", {case.edge}" if case.edge else "")


def format_argument(argument: Any) -> str:
    """Return an array's size in Octave's notation, or a scalar's value."""
    if isinstance(argument, np.ndarray):
        return "x".join(map(str, argument.shape if argument.ndim > 1 else (argument.size, 1)))
    return f"{argument:g}" if isinstance(argument, int | float) else "..."
