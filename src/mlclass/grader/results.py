"""The frozen result of grading one function or script. It holds codes and data, never English.

Classification creates a `Result`. Each later stage (repair, root-cause attribution, comparison
with the learner's .m files) returns a new one, and `reporting` renders it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict

INTERNAL_ERROR = "internal-error"
ASSUMED_NUMBERING = "assumed-numbering"  # the code of a note that class marking rejects
ALL_OUTPUTS = "all"  # the requirement that every returned output is right
AT_ZERO = "@0"  # after an output's name: the requirement that it is right with lambda 0
# Mistake ids that later stages test for. They are public, in JSON's `mistakes`.
ARGUMENT_MODIFIED, OLD_LIBRARY = "argument_modified", "old_library"


class FailureKind(StrEnum):
    """Why a call returned no value."""

    EXCEPTION = "exception"  # the grader's calling convention may have caused it
    UNEXPECTED_TYPE = "unexpected-type"  # it reads an attribute or key that an array lacks
    UNDEFINED_NAME = "undefined-name"  # or an undefined attribute of a module
    UNCONDITIONAL = "unconditional"  # an error that no calling convention avoids
    SYNTAX = "syntax"
    MISSING_LIBRARY = "missing-library"
    NOT_IMPLEMENTED = "not-implemented"
    RESOURCE_LIMIT = "resource-limit"


class ConventionCode(StrEnum):
    """The conventions that logic depends on. The values are public, in JSON's `convention`."""

    X_TRANSPOSED = "X transposed"
    NUMPY_MATRIX = "np.matrix"
    ZERO_BASED_INDICES = "indices from 0"
    ZERO_BASED_LABELS = "labels from 0"
    LABEL_K_FIRST = "label K first"
    ONE_HOT_LABELS = "one-hot labels"
    SEPARATE_INTERCEPT = "w and b"
    UNCONVERGED = "unfinished"
    VOCABULARY_BY_WORD = "the vocabulary by word"
    VOCABULARY_BY_NUMBER = "the vocabulary by number"
    VOCABULARY_AS_TEXT = "the vocabulary by word, as text"


class ExemptionCondition(StrEnum):
    """What another function must do for a known mistake to count as a valid convention."""

    CALLER = "caller"  # it is right, and calls this function
    SUCCESSOR = "successor"  # it is a later version of this function, without the mistake
    TRANSPOSED = "transposed"  # it is right, is in the same file, and takes X transposed


@dataclass(frozen=True)
class Exemption:
    """When `condition` holds, the function is right and gets `note`, whose field is `other`."""

    condition: ExemptionCondition
    note: Diagnostic
    excluded_names: str = "(?!)"  # a pattern for function names to which it does not apply


@dataclass(frozen=True)
class Identity:
    """Which course function a learner's function implements, and how certain that is."""

    exercise: str = ""
    function: str = ""  # the course's name
    is_tentative: bool = False  # identified without the course's name
    needs_patch: bool = False  # a failing verdict holds only if a patch makes it pass
    is_nested: bool = False  # defined inside another function
    is_borrowed: bool = False  # a copy from another exercise
    # By graded part: the entries of `Measurements.passed` that earn it
    requirements: frozendict[str, tuple[str, ...]] = frozendict()

    @property
    def key(self) -> str:
        """The key of the course function in the registry."""
        return f"{self.exercise}/{self.function}"


@dataclass(frozen=True)
class Calling:
    """The calling convention under which a function was graded."""

    conventions: tuple[str, ...] = ()  # where it differs from the course's
    roles: frozendict[str, str] = frozendict()  # by parameter name
    is_size_specific: bool = False  # it was graded on data of one size
    is_recorded: bool = False  # the learner's scripts call it this way; otherwise it is assumed
    index_base: str = ""  # "0" or "1", if another function must use the same one
    is_index_base_recorded: bool = False  # so it holds whatever the verdict


@dataclass(frozen=True)
class Measurements:
    """What a function did on the test cases."""

    outputs: tuple[str, ...] = ()  # the course's names of those that it returns
    passed: tuple[str, ...] = ()  # outputs, ALL_OUTPUTS, and "J@0" for J with lambda 0
    relative_errors: tuple[float, ...] = ()  # the largest for each case
    last_values: frozendict[str, Any] = frozendict()  # by output, as nested lists
    failure_kind: FailureKind | None = None
    delegate: str = ""  # the mlclass function that it calls for its result


@dataclass(frozen=True)
class Counterexample:
    """The smallest test case on which `output` is wrong. Arrays are nested lists."""

    arguments: frozendict[str, Any]
    output: str
    actual: Any
    expected: Any


@dataclass(frozen=True)
class LineEdit:
    """One line of a verified patch: `location.source_text` becomes `replacement`."""

    location: SourceLocation
    replacement: str


@dataclass(frozen=True)
class Explanation:
    """Why a verdict is not `right`."""

    causes: tuple[Diagnostic, ...] = ()
    hints: tuple[Diagnostic, ...] = ()
    details: tuple[Diagnostic, ...] = ()
    location: SourceLocation | None = None  # the faulty line
    # Further lines to show: the one that raises, and other suspects
    related_locations: tuple[SourceLocation, ...] = ()
    mistakes: tuple[str, ...] = ()  # ids
    local_mistakes: tuple[str, ...] = ()  # the ids that no faulty callee could account for
    exemption: Exemption | None = None
    counterexample: Counterexample | None = None
    patch: tuple[LineEdit, ...] = ()
    idiom: str = ""  # the code of the row of the idiom table that covers `patch`


@dataclass(frozen=True)
class Result:
    """The verdict on a function, or on a script, whose `location.line` is 0."""

    name: str
    location: SourceLocation
    verdict: Verdict = Verdict.UNIDENTIFIED
    explanation: Explanation = Explanation()
    notes: tuple[Diagnostic, ...] = ()  # how its results differ from Octave's
    identity: Identity = Identity()
    calling: Calling = Calling()
    measurements: Measurements = Measurements()
    callee_ids: tuple[str, ...] = ()
    # The faulty or missing callees that the reference replaced when it was measured
    replaced_callees: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """The file and the name, which are unique within a submission."""
        return f"{self.location.file}:{self.name}"

    @property
    def is_octave(self) -> bool:
        return self.location.file.suffix == ".m"

    @property
    def is_internal_error(self) -> bool:
        return any(cause.code == INTERNAL_ERROR for cause in self.explanation.causes)

    @property
    def is_correct(self) -> bool:
        """Whether it computes the course's values, if only under the old-library layer."""
        return self.verdict in (Verdict.RIGHT, Verdict.OUTDATED)

    @property
    def blocks_callers(self) -> bool:
        """Whether a failing function that calls this one may fail only because of it."""
        is_faulty = self.verdict.is_failure or self.verdict is Verdict.NOT_ATTEMPTED
        has_failure = self.measurements.failure_kind is not None
        is_blocking = is_faulty or (has_failure and self.verdict is not Verdict.BLOCKED)
        return is_blocking and not self.is_correct

    def with_verdict(self, verdict: Verdict, *causes: Diagnostic) -> Result:
        """Return a copy with `verdict`, whose explanation holds only `causes`."""
        return replace(self, verdict=verdict, explanation=Explanation(causes))

    def with_explanation(self, **changes: Any) -> Result:
        """Return a copy with `changes` applied to the fields of its explanation."""
        return replace(self, explanation=replace(self.explanation, **changes))

    def with_failure(self, kind: FailureKind | None) -> Result:
        """Return a copy whose calls failed in the way `kind`, or did not fail."""
        return replace(self, measurements=replace(self.measurements, failure_kind=kind))

    def with_passed(self, *passed: str) -> Result:
        """Return a copy that meets exactly the requirements `passed`."""
        return replace(self, measurements=replace(self.measurements, passed=passed))

    def with_notes(self, *notes: Diagnostic) -> Result:
        """Return a copy with `notes` appended."""
        return replace(self, notes=(*self.notes, *notes))

    def with_details(self, *details: Diagnostic) -> Result:
        """Return a copy with `details` appended to its explanation."""
        return self.with_explanation(details=(*self.explanation.details, *details))

    def map_locations(self, convert: Callable[[SourceLocation], SourceLocation]) -> Result:
        """Return a copy with `convert` applied to its location and to those of its explanation."""
        explanation = self.explanation
        return replace(self, location=convert(self.location)).with_explanation(
            location=explanation.location and convert(explanation.location),
            related_locations=tuple(map(convert, explanation.related_locations)),
            details=tuple(
                replace(detail, location=detail.location and convert(detail.location))
                for detail in explanation.details
            ),
            patch=tuple(
                replace(edit, location=convert(edit.location)) for edit in explanation.patch
            ),
        )

    def with_internal_error(self, error: BaseException | str) -> Result:
        """Return an ungraded copy, whose cause is `error` in mlclass's own code."""
        cause = make_diagnostic(INTERNAL_ERROR, error=summarise_error(error))
        ungraded = replace(self, notes=(), measurements=Measurements())
        return ungraded.with_verdict(Verdict.UNIDENTIFIED, cause)


def make_diagnostic(code: str, /, **values: Any) -> Diagnostic:
    """Return the diagnostic `code`, with `values` for the fields of its message."""
    return Diagnostic(code, values=frozendict(values))


def summarise_error(error: BaseException | str) -> str:
    """Return the type of `error` and the first line of its message, in at most 200 characters."""
    message = str(error).lstrip("*\n\t ")  # NLTK starts its messages with a row of asterisks
    text = error if isinstance(error, str) else f"{type(error).__name__}: {message}"
    return text.partition("\n")[0][:200].rstrip(":. ")
