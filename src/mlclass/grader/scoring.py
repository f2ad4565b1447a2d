"""The course's graded parts: which of them a submission earns, and why."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.verdict import Verdict
from mlclass._course.registry import COURSE_SPECS
from mlclass.grader.results import ALL_OUTPUTS, AT_ZERO, Result, make_diagnostic

# By exercise and function: the points of each part
POINTS = {(spec.exercise, spec.name): spec.points for spec in COURSE_SPECS if spec.points}
EARNED, NOT_FOUND = "part-earned", "part-not-found"


@dataclass(frozen=True)
class PartScore:
    exercise: str
    name: str
    worth: int
    reason: Diagnostic

    @property
    def earned(self) -> int:
        return self.worth if self.reason.code == EARNED else 0


def score_parts(results: Sequence[Result], exercises: Collection[str]) -> Iterator[PartScore]:
    """Yield a score for every graded part of `exercises`, whether or not `results` implement it."""
    for (exercise, function), points in POINTS.items():
        if exercise not in exercises:
            continue
        copies = [result for result in results if result.identity.key == f"{exercise}/{function}"]
        graded = select_counted([copy for copy in copies if not copy.is_internal_error])
        is_ungraded = any(copy.is_internal_error for copy in copies)
        for name, worth in points.items():
            if graded:
                reason = decide_part(name, graded)
            else:
                code = "part-internal-error" if is_ungraded else NOT_FOUND
                reason = make_diagnostic(code, function=function)
            yield PartScore(exercise, name, worth, reason)


def select_counted(copies: list[Result]) -> list[Result]:
    """Return the `copies` of one function that count.

    A template beside a solution does not, but a .m solution does not replace a Python stub.
    """
    own = [copy for copy in copies if not copy.identity.is_borrowed]
    attempts = [copy for copy in own if copy.verdict is not Verdict.NOT_ATTEMPTED]
    primary = [copy for copy in own if not copy.is_octave] or own
    return attempts if any(copy in attempts for copy in primary) else primary


def decide_part(part: str, copies: list[Result]) -> Diagnostic:
    """Return why `copies` earn `part`, or why not.

    They earn it if together they meet all its requirements, and none fails one that applies to it.
    """
    required = set(copies[0].identity.requirements[part])
    passing = [copy for copy in copies if required & set(copy.measurements.passed)]
    for copy in copies:
        if delegate := copy.measurements.delegate:
            return make_diagnostic(
                "part-delegated", function=cite_function(copy), delegate=delegate
            )
        unmet = find_applicable(copy, required, copies) - set(copy.measurements.passed)
        if unmet and not copy.is_correct:
            return diagnose_failing_copy(copy, required, passing)
    if unmet := required.difference(*(copy.measurements.passed for copy in passing)):
        outputs = tuple(sorted({requirement.removesuffix(AT_ZERO) for requirement in unmet}))
        return make_diagnostic("part-no-output", function=cite_function(copies[0]), outputs=outputs)
    return make_diagnostic(EARNED, functions=tuple(map(cite_function, passing)))


def diagnose_failing_copy(failing: Result, required: set[str], passing: list[Result]) -> Diagnostic:
    """Return that `failing` loses a part, naming any of `passing` that meets all of `required`."""
    values = frozendict(function=cite_function(failing), verdict=failing.verdict)
    for other in passing:
        if other is not failing and required <= set(other.measurements.passed):
            return Diagnostic("part-failed-copy", other.location, values)
    return Diagnostic("part-failed", values=values)


def find_applicable(copy: Result, required: set[str], copies: list[Result]) -> set[str]:
    """Return the `required` entries that apply to `copy`, as cost and gradient may be separate."""
    if outputs := copy.measurements.outputs:
        return {
            entry for entry in required if entry.removesuffix(AT_ZERO) in (*outputs, ALL_OUTPUTS)
        }
    met_elsewhere = {
        entry
        for other in copies
        if len(other.measurements.outputs) == 1
        and other.name != copy.name
        and other.location.file.parent == copy.location.file.parent
        for entry in other.measurements.passed
    }
    return required - (met_elsewhere - {ALL_OUTPUTS})


def cite_function(result: Result) -> Diagnostic:
    """Return a reference to the function of `result`, for a field of another diagnostic."""
    return make_diagnostic(
        "function-in-file", name=result.name, file=result.location.file.as_posix()
    )


def find_separate_submissions(results: Sequence[Result]) -> list[str]:
    """Return the directories or files in `results` that each seem to be one person's, if several.

    Such entries are siblings, and most of the functions in each are in another too.
    """
    graded = [
        result
        for result in results
        if result.identity.requirements and not result.identity.is_borrowed
    ]
    depth = count_common_directories([result.location.file.parts for result in graded])
    functions_by_entry = defaultdict(set)
    for result in graded:
        if result.verdict is not Verdict.NOT_ATTEMPTED:
            parts = result.location.file.parts
            entry = "/".join(parts[: depth + 1]) + ("/" if len(parts) > depth + 1 else "")
            functions_by_entry[entry].add((result.identity.key, result.is_octave))
    counts = Counter(key for functions in functions_by_entry.values() for key in functions)
    overlapping = [
        entry
        for entry, functions in functions_by_entry.items()
        if 2 * sum(counts[key] > 1 for key in functions) > len(functions)
    ]
    # Two files, or a directory beside files, are more likely two attempts by one learner.
    is_class = len(overlapping) > 2 or sum(entry.endswith("/") for entry in overlapping) == 2
    return sorted(overlapping) if is_class else []


def count_common_directories(paths: Sequence[tuple[str, ...]]) -> int:
    """Return how many leading directories all `paths`, given as their parts, have in common."""
    levels = list(zip(*(path[:-1] for path in paths), strict=False))
    return next((depth for depth, level in enumerate(levels) if len(set(level)) > 1), len(levels))
