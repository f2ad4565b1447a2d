"""Evaluate one case of a parity check: `PythonCall` and `Reply` -> `CaseResult`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.causes import Cause, find_common_cause
from mlclass._core.comparison.conversion import to_array, to_cell
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.equivalences import align_signs
from mlclass._core.comparison.results import Mismatch, NumericMismatch, find_causes
from mlclass._core.comparison.structure import ROOT, ArrayPair, StructureMismatch, pair_parts
from mlclass._core.comparison.tolerance import EXACT, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._core.octave import Reply
from mlclass.parity.calls import PythonCall
from mlclass.parity.conditioning import (
    IllConditioning,
    apply_drift,
    compute_entry_drifts,
    find_sample_counts,
)


@dataclass(frozen=True)
class ParityCase:
    """`number` counts from 1, among the cases or, if `expects_error`, among the rejected ones."""

    number: int
    arguments: tuple[Any, ...]  # as reports show them
    octave_arguments: tuple[Any, ...]
    nout: int = 1
    expects_error: bool = False
    recorded: Reply | None = None  # Octave's reply, if a driver made this call
    directory: Path | None = None  # the working directory of both calls
    global_variables: Mapping[str, Any] = frozendict()
    input_files: Mapping[Path, bytes] = frozendict()  # the files that its arguments name

    def write_input_files(self) -> None:
        """Give each of `input_files` the contents that it had when the call was recorded."""
        for file, contents in self.input_files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(contents)


@dataclass(frozen=True)
class Criteria:
    """The options of `assert_parity` that decide whether outputs agree."""

    tolerance: Tolerance
    allow_ill_conditioned: bool
    sign_free_indices: list[int]
    agree: Callable[[Any, Any], Any] | None
    declared_outputs: Sequence[str]
    zero_based_indices: Sequence[int] = ()  # of the outputs that are indices from 0 in Python
    truncates_outputs: bool = False  # whether Python may return more outputs than Octave

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.tolerance.rtol or 0.0), ("atol", self.tolerance.atol)):
            if not 0 <= value < math.inf:
                raise ValueError(f"{name} must be finite and at least 0, not {value}")


@dataclass(frozen=True)
class OutputMismatch:
    """A mismatch in the output at `index`."""

    index: int
    mismatch: Mismatch
    ill_conditioning: IllConditioning | None = None


@dataclass(frozen=True)
class CaseResult:
    """`diagnostics` are the failures other than `mismatches` and modified arguments."""

    case: ParityCase
    call: PythonCall
    reply: Reply
    mismatches: tuple[OutputMismatch, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    outputs: tuple[Any, ...] = ()  # Python's
    error: float = 0.0  # the largest `Comparison.error` of the outputs
    file_count: int = 0  # written by Octave, and compared

    @property
    def has_failed(self) -> bool:
        return bool(self.mismatches or self.diagnostics or self.call.modified_indices)

    @property
    def is_ill_conditioned(self) -> bool:
        """Whether ill-conditioning explains every failure."""
        is_explained = all(output.ill_conditioning for output in self.mismatches)
        return is_explained and not (self.diagnostics or self.call.modified_indices)

    def add_diagnostic(self, code: str, **values: Any) -> CaseResult:
        """Return a copy with one more diagnostic."""
        diagnostic = Diagnostic(code, values=frozendict(values))
        return replace(self, diagnostics=(*self.diagnostics, diagnostic))


def split_outputs(result: Any, declared_outputs: Sequence[str]) -> tuple[Any, ...]:
    """Return the outputs in `result`, which the port of a function with `declared_outputs` gave.

    A tuple is several outputs, unless the .m declares only one: then it is a cell. A list is
    several outputs if the .m declares several.
    """
    is_variadic = "varargout" in declared_outputs
    if isinstance(result, tuple) and (is_variadic or len(declared_outputs) != 1):
        return result
    is_cell = isinstance(result, np.ndarray) and result.dtype == object and result.ndim == 1
    is_list = is_cell or isinstance(result, list)
    return tuple(result) if is_list and len(declared_outputs) > 1 else (result,)


def shift_indices(value: Any, offset: int) -> Any:
    """Return `value` with `offset` added to each of its indices, or unchanged if it has none."""
    try:
        array = to_array(value)
    except TypeError:
        return value
    if array.dtype.kind == "O":
        return to_cell([shift_indices(item, offset) for item in array.flat]).reshape(array.shape)
    return array + np.int64(offset) if array.dtype.kind in "iuf" else value


def evaluate_case(
    case: ParityCase, call: PythonCall, reply: Reply, criteria: Criteria
) -> CaseResult:
    """Compare Python's `call` with Octave's `reply`, without regard to conditioning."""
    result = _check_errors(CaseResult(case, call, reply))
    if case.expects_error or result.diagnostics:
        return result
    outputs = split_outputs(call.result, criteria.declared_outputs)
    if criteria.truncates_outputs or not reply.outputs:
        outputs = outputs[: len(reply.outputs)]
    result = replace(result, outputs=outputs)
    if (output_count := _count_outputs(outputs, reply)) != len(reply.outputs):
        return result.add_diagnostic(
            "output-count", actual=output_count, expected=len(reply.outputs)
        )
    if criteria.agree:
        return _apply_predicate(result, criteria.agree)
    shifted = [
        shift_indices(output, 1) if index in criteria.zero_based_indices else output
        for index, output in enumerate(outputs)
    ]
    aligned = align_signs(shifted, reply.outputs, _select_sign_free_indices(criteria, reply))
    comparisons = [
        compare_values(actual, expected, criteria.tolerance)
        for actual, expected in zip(aligned, reply.outputs, strict=True)
    ]
    mismatches = (
        OutputMismatch(index, mismatch)
        for index, comparison in enumerate(comparisons)
        for mismatch in comparison.mismatches
    )
    error = max((comparison.error for comparison in comparisons), default=0.0)
    return replace(result, mismatches=tuple(mismatches), error=error)


def _select_sign_free_indices(criteria: Criteria, reply: Reply) -> list[int]:
    return [index for index in criteria.sign_free_indices if index < len(reply.outputs)]


def reevaluate_case(
    result: CaseResult, repeated: Reply, perturbed: list[Reply], criteria: Criteria
) -> CaseResult:
    """Revise `result`, given Octave's replies to the `repeated` case and to `perturbed` copies."""
    outputs = result.reply.outputs
    indices = {output.index for output in result.mismatches}
    if repeated.error or not all(
        compare_values(repeated.outputs[k], outputs[k], EXACT) for k in indices
    ):
        return result.add_diagnostic("nondeterministic")
    sign_free_indices = _select_sign_free_indices(criteria, result.reply)
    runs = [align_signs(reply.outputs, outputs, sign_free_indices) for reply in perturbed]
    drifts = {k: compute_entry_drifts(outputs[k], [run[k] for run in runs]) for k in indices}
    remaining = []
    for output in result.mismatches:
        if not isinstance(mismatch := output.mismatch, NumericMismatch):
            remaining.append(output)
            continue
        no_drift = np.zeros(mismatch.pair.expected.shape)
        revised, ill_conditioning = apply_drift(
            mismatch,
            drifts[output.index].get(mismatch.subscript.octave, no_drift),
            result.case.octave_arguments,
            criteria.tolerance.rtol,
            criteria.allow_ill_conditioned,
        )
        if revised:
            remaining.append(OutputMismatch(output.index, revised, ill_conditioning))
    return replace(result, mismatches=tuple(remaining))


def find_shared_cause(output: OutputMismatch, results: list[CaseResult]) -> Diagnostic | None:
    """Return the cause that explains this part of the output in every one of `results`."""

    def generate_causes() -> Iterator[list[Cause]]:
        for result in results:
            if result.call.error or result.reply.error:
                yield []
            for other in result.mismatches:
                is_same_part = other.mismatch.subscript == output.mismatch.subscript
                if other.index == output.index and is_same_part and not other.ill_conditioning:
                    yield find_causes(other.mismatch, find_sample_counts(result.case.arguments))

    return None if output.ill_conditioning else find_common_cause(generate_causes())


def _check_errors(result: CaseResult) -> CaseResult:
    exception, octave_error = result.call.error, result.reply.error
    if result.case.expects_error:
        if exception is None:
            result = result.add_diagnostic("python-accepted")
        return result.add_diagnostic("octave-accepted") if octave_error is None else result
    if exception:
        result = replace(result, diagnostics=(exception,))
    if octave_error:
        result = result.add_diagnostic("octave-error", error=octave_error)
    return result.add_diagnostic("both-rejected") if exception and octave_error else result


def _count_outputs(outputs: tuple[Any, ...], reply: Reply) -> int:
    """Count a tuple as several outputs if it cannot match the only output of the .m."""
    match outputs, reply.outputs:
        case [tuple() as actual], [expected] if getattr(expected, "dtype", None) != "O":
            first = next(pair_parts(actual, expected), None)
            if isinstance(first, StructureMismatch) and first.subscript == ROOT:
                return len(actual)
    return len(outputs)


def _apply_predicate(result: CaseResult, agree: Callable[[Any, Any], Any]) -> CaseResult:
    actual = result.outputs
    expected = tuple(map(_reshape_like, actual, result.reply.outputs, strict=False))
    verdict = agree(*actual, *expected) if len(actual) == 1 else agree(actual, expected)
    if verdict is None:
        raise TypeError("agree must return True or False, but returned None")
    if np.all(verdict):
        return result
    return result.add_diagnostic("predicate-false", actual=actual, expected=expected)


def _reshape_like(actual: Any, expected: Any) -> Any:
    """Return `expected`, 1-D if `actual` is, so that the two do not broadcast to a matrix."""
    match list(pair_parts(actual, expected)):
        case [ArrayPair(sparse_indices=None) as pair] if pair.subscript == ROOT:
            return expected.reshape(pair.actual_shape)
    return expected
