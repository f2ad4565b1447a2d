"""The result for one .m function, which is all that renderers see."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.parity.failures import ParityFailure
from mlclass.parity.project.functions import ProjectFunction
from mlclass.parity.project.ports import PortFunction

SETUP_CODES = frozenset({"ambiguous-name", "import-error"})


@dataclass(frozen=True)
class FunctionResult:
    """`reason` explains the `verdict`, unless `failure` alone does or it is RIGHT."""

    function: ProjectFunction
    verdict: Verdict
    port: PortFunction | None = None
    call_count: int = 0  # by the drivers
    case_count: int = 0  # of those, replayed
    worst_error: float = 0.0
    reason: Diagnostic | None = None
    failure: ParityFailure | None = None
    notes: tuple[Diagnostic, ...] = ()

    @property
    def has_port(self) -> bool:
        """Whether it has a port that is more than a stub, or several."""
        is_ambiguous = bool(self.reason and self.reason.code == "ambiguous-name")
        return is_ambiguous or bool(self.port and not self.port.is_stub)

    @property
    def is_undecided(self) -> bool:
        """Whether its port could not be run, or differs in a way that may not be a mistake."""
        has_setup_error = bool(self.reason and self.reason.code in SETUP_CODES)
        return has_setup_error or (self.verdict == Verdict.INCONCLUSIVE and bool(self.failure))

    @property
    def can_block_callers(self) -> bool:
        """Whether its port is missing, or was seen to differ from Octave."""
        if self.verdict == Verdict.INCONCLUSIVE:
            return bool(self.failure)
        return (
            self.verdict not in (Verdict.RIGHT, Verdict.OUTDATED, Verdict.NOT_COVERED)
            or not self.port
        )

    @property
    def python_location(self) -> SourceLocation | None:
        """The line of the port that is at fault, or else that of its definition."""
        diagnostics = [self.reason, *(self.failure.smallest.diagnostics if self.failure else ())]
        locations = [diagnostic.location for diagnostic in diagnostics if diagnostic]
        if self.failure and self.failure.difference:
            locations.append(self.failure.difference.python)
        return next(filter(None, locations), self.port.location if self.port else None)

    @property
    def octave_location(self) -> SourceLocation:
        """The line of the .m file at which the port diverges, or else that of its definition."""
        difference = self.failure and self.failure.difference
        definition = SourceLocation(self.function.file, self.function.line)
        return (difference.octave if difference else None) or definition


def compute_exit_status(results: Sequence[FunctionResult], is_strict: bool) -> int:
    """Return 1 if one of `results` fails, else 2 if one is undecided, and else 0.

    If `is_strict`, every function has to be right.
    """
    decided = [result.verdict for result in results if not result.is_undecided]
    if any(verdict.is_failure or (is_strict and verdict != Verdict.RIGHT) for verdict in decided):
        return 1
    return 2 if len(decided) < len(results) else 0
