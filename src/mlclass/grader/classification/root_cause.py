"""Root-cause attribution: revise each result in the light of the others.

Each rule is applied to every result in turn, and sees the revisions before it. Afterwards no
failing verdict rests on an unconfirmed identification, and a function whose failure a faulty
callee could account for is blocked, not failing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.model.messages import fill_message
from mlclass.grader.results import (
    ALL_OUTPUTS,
    ARGUMENT_MODIFIED,
    ConventionCode,
    ExemptionCondition,
    Explanation,
    FailureKind,
    Result,
    make_diagnostic,
)
lazy from mlclass.grader.tasks import TASKS_BY_KEY

type Results = Mapping[str, Result]  # by id


def attribute_root_causes(results: Iterable[Result]) -> list[Result]:
    """Return the revised `results`, in the same order."""
    by_id = {result.id: result for result in results}
    callees_first = sorted(by_id, key=lambda result_id: len(by_id[result_id].callee_ids))
    schedule = [
        (withdraw_unconfirmed, list(by_id)),
        (exempt_helper, list(by_id)),
        (apply_exemption, list(by_id)),
        (block_by_callees, callees_first),
        (check_index_base, list(by_id)),
    ]
    for rule, result_ids in schedule:
        for result_id in result_ids:
            try:
                by_id[result_id] = rule(by_id[result_id], by_id)
            except Exception as error:
                by_id[result_id] = by_id[result_id].with_internal_error(error)
    return list(by_id.values())


def withdraw_unconfirmed(result: Result, results: Results) -> Result:
    """Return `result` as unidentified if only a patch could confirm it, and none was found.

    An exception and its line are kept.
    """
    if result.identity.needs_patch and not (result.explanation.patch or result.is_internal_error):
        withdrawn = result.with_verdict(Verdict.UNIDENTIFIED).with_failure(None)
        if result.verdict is not Verdict.ERROR:
            return withdrawn
        explanation = result.explanation
        return withdrawn.with_explanation(causes=explanation.causes, location=explanation.location)
    return result


def exempt_helper(result: Result, results: Results) -> Result:
    """Return a wrong `result` as unidentified if it is a part of a right function in `results`."""
    if result.verdict is not Verdict.WRONG:
        return result
    for caller in results.values():
        calls_it = caller.is_correct and result.id in caller.callee_ids
        if calls_it and is_part_of(result, caller):
            cause = make_diagnostic("helper-of", caller=caller.name)
            return replace(result, verdict=Verdict.UNIDENTIFIED).with_explanation(causes=(cause,))
    return result


def is_part_of(callee: Result, caller: Result) -> bool:
    """Return whether `callee` is nested in `caller`, or computes a term of its outputs."""
    if callee.identity.is_nested and not caller.identity.is_nested:
        return True
    outputs = set(callee.measurements.outputs)
    shares_outputs = bool(outputs) and outputs <= set(caller.measurements.outputs)
    modifies_argument = ARGUMENT_MODIFIED in callee.explanation.mistakes
    return shares_outputs and callee.identity.is_tentative and not modifies_argument


def apply_exemption(result: Result, results: Results) -> Result:
    """Return `result` as right if one of `results` meets the condition of its only mistake."""
    exemption = result.explanation.exemption
    if result.verdict is not Verdict.WRONG or not exemption or len(result.explanation.mistakes) > 1:
        return result
    for other in results.values():
        if meets_condition(exemption.condition, result, other):
            note = fill_message(exemption.note, other=other.name)
            result = result.with_verdict(Verdict.RIGHT).with_notes(note)
            if exemption.condition is ExemptionCondition.SUCCESSOR:  # which earns the points
                return result
            return result.with_passed(*result.measurements.passed, ALL_OUTPUTS)
    return result


def meets_condition(condition: ExemptionCondition, result: Result, other: Result) -> bool:
    """Return whether `other` meets the `condition` for exempting `result`."""
    match condition:
        case ExemptionCondition.CALLER:
            return other.is_correct and result.id in other.callee_ids
        case ExemptionCondition.SUCCESSOR:
            return is_successor(other, result)
        case ExemptionCondition.TRANSPOSED:
            return (
                other.is_correct
                and other.location.file == result.location.file
                and ConventionCode.X_TRANSPOSED in other.calling.conventions
            )


def is_successor(later: Result, earlier: Result) -> bool:
    """Return whether `later` extends `earlier`, as the same function without its mistake."""
    first, second = earlier.location, later.location
    is_below = (second.cell or 0, second.line) > (first.cell or 0, first.line)
    is_sibling = second.file != first.file and second.file.parent == first.file.parent
    is_beside = earlier.identity.is_tentative and is_sibling
    return (
        (earlier.id in later.callee_ids or (second.file == first.file and is_below) or is_beside)
        and later.id not in earlier.callee_ids
        and later.identity.key == earlier.identity.key
        and set(later.measurements.outputs) >= set(earlier.measurements.outputs)
        and set(later.calling.roles.values()) >= set(earlier.calling.roles.values())
        and earlier.explanation.mistakes[0] not in later.explanation.mistakes
    )


def block_by_callees(result: Result, results: Results) -> Result:
    """Return a failing `result` as blocked if its callees in `results` could account for it."""
    callees = (results[callee_id] for callee_id in result.callee_ids if callee_id in results)
    roots = [
        callee
        for callee in callees
        if callee.blocks_callers and callee.id not in result.replaced_callees
    ]
    if result.is_correct or not (result.verdict.is_failure and roots):
        return result
    inherited = {mistake for root in roots for mistake in root.explanation.mistakes}
    has_unparsed_root = any(root.measurements.failure_kind is FailureKind.SYNTAX for root in roots)
    if set(result.explanation.local_mistakes) - inherited and not has_unparsed_root:
        return result
    causes = (
        make_diagnostic("faulty-callee", name=root.name, verdict=root.verdict) for root in roots
    )
    return replace(result, notes=()).with_verdict(Verdict.BLOCKED, *causes)


def check_index_base(result: Result, results: Results) -> Result:
    """Return a right `result` as wrong if its counterparts in `results` use the other base."""
    base = result.calling.index_base
    if not result.is_correct or not base:
        return result
    if not (constraint := TASKS_BY_KEY[result.identity.key].behaviour.index_constraint):
        return result
    counterparts = find_counterparts(result, results, constraint.other_task.keys)
    if not counterparts or any(other.calling.index_base in ("", base) for other in counterparts):
        return result
    other = counterparts[0]
    cause = fill_message(
        constraint.cause, other=other.name, other_base=other.calling.index_base, base=base
    )
    explanation = Explanation(
        (cause,),
        (constraint.hint,),
        location=result.explanation.location,
        mistakes=(constraint.mistake_id,),
    )
    return replace(result, verdict=Verdict.WRONG, explanation=explanation).with_passed()


def find_counterparts(result: Result, results: Results, keys: tuple[str, ...]) -> list[Result]:
    """Return the `results` for `keys` in the file of `result`, or else its directory.

    Only those that are right, have a known mistake, or have a recorded index base are returned.
    """
    file = result.location.file
    in_directory = [
        other
        for other in results.values()
        if other.identity.key in keys and other.location.file.parent == file.parent
    ]
    return [
        other
        for other in [other for other in in_directory if other.location.file == file]
        or in_directory
        if other.is_correct
        or other.explanation.local_mistakes
        or other.calling.is_index_base_recorded
    ]
