"""Select the smallest failed case of a parity check, and find its causes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.structure import ROOT, find_arrays
from mlclass.parity.evaluation import CaseResult, OutputMismatch, find_shared_cause
lazy from mlclass._core.comparison.library_causes import find_library_cause
lazy from mlclass._core.tracer.differences import Difference


@dataclass(frozen=True)
class ParityFailure:
    """`smallest` is the reported one of `failed`. `causes` has an item for each mismatch."""

    case_count: int
    failed: list[CaseResult]
    smallest: CaseResult
    causes: list[Diagnostic | None]
    argument_names: Sequence[str]
    output_names: Sequence[str]
    difference: Difference | None = None


def count_argument_entries(result: CaseResult) -> int:
    """Return the size of the case of `result`: the numbers in its arguments."""
    return sum(array.size for value in result.case.octave_arguments for array in find_arrays(value))


def select_smallest_failure(results: Sequence[CaseResult]) -> CaseResult:
    """Return the smallest failed one of `results`, and an ill-conditioned one only if all are."""
    failed = (result for result in results if result.has_failed)
    return min(failed, key=lambda r: (r.is_ill_conditioned, count_argument_entries(r)))


def analyse_failure(
    results: Sequence[CaseResult],
    smallest: CaseResult,
    names: tuple[Sequence[str], Sequence[str]],
    sources: tuple[str, str],
) -> ParityFailure:
    """Return the failure of `results`, with the causes of the mismatches in `smallest`.

    `names` are those of the arguments and of the outputs. `sources` are the code of the Python
    function and of the .m function.
    """
    failed = [result for result in results if result.has_failed]
    evidence = [smallest, *(result for result in failed if not result.case.expects_error)]
    causes = [
        _explain_output(smallest, output, names[0], sources) or find_shared_cause(output, evidence)
        for output in smallest.mismatches
    ]
    return ParityFailure(len(results), failed, smallest, causes, *names)


def _explain_output(
    result: CaseResult, output: OutputMismatch, names: Sequence[str], sources: tuple[str, str]
) -> Diagnostic | None:
    """Return the library difference that explains `output`, taking each function as one statement.

    Unlike the trace, this also covers a function without source, such as one of NumPy's.
    """
    if output.mismatch.subscript != ROOT:
        return None
    identifiers = (name.replace(" ", "_") for name in names)
    return find_library_cause(
        *sources,
        dict(zip(identifiers, result.case.arguments, strict=True)),
        result.outputs[output.index],
        result.reply.outputs[output.index],
    )


def has_only_nan(results: Sequence[CaseResult]) -> bool:
    """Return whether Octave's outputs are all numeric, and hold NaN and nothing else."""
    has_entries = False
    for result in results:
        for output in () if result.case.expects_error else result.reply.outputs:
            arrays = find_arrays(output)
            if not arrays or not all(np.isnan(array).all() for array in arrays):
                return False
            has_entries |= any(array.size for array in arrays)
    return has_entries
