"""Which results get a faulty line, and what becomes of one whose localisation raises."""

from collections.abc import Iterable
from dataclasses import replace

from mlclass.grader.classification.root_cause import attribute_root_causes
from mlclass.grader.results import (
    FailureKind,
    Result,
    make_diagnostic,
    summarise_error,
)


def select_faulty_ids(results: Iterable[Result]) -> set[str]:
    """Return the ids of the `results` that fail by their own fault, not by a callee's."""
    confirmed = (
        replace(result, identity=replace(result.identity, needs_patch=False)) for result in results
    )
    return {
        result.id
        for result in attribute_root_causes(confirmed)
        if result.verdict.is_failure
        and not result.is_correct
        and result.measurements.failure_kind is not FailureKind.MISSING_LIBRARY
    }


def add_localisation_error(result: Result, error: BaseException) -> Result:
    """Return `result`, whose localisation raised `error` in mlclass's own code.

    Its verdict stands, unless it needed a patch.
    """
    if result.identity.needs_patch:
        return result.with_internal_error(error)
    return result.with_details(
        make_diagnostic("repair-internal-error", error=summarise_error(error))
    )
