"""Attribute a script's exception to the script itself, to a limit, or to its environment."""

import traceback
from dataclasses import dataclass
from types import ModuleType

from mlclass._core.execution.old_libraries import LIBRARIES
from mlclass._core.execution.script_sources import ScriptSources
from mlclass._core.execution.stubs import is_stub
from mlclass._core.execution.termination import AccessDeniedError, ExecutionStopped, Reason
from mlclass._core.source.statements import Statement

PYTHON2_NAMES = {"unicode", "long", "reload", "execfile"}
# Functions and keywords that once accepted more arguments, spelt as in Statement.terms
RESTRICTED_WORDS = {"setprintoptions", "normalize", "multiclass", "penalty", "squeeze"}


@dataclass(frozen=True)
class Failure:
    """Why a script did not reach its end. `reason` is None if the script itself is at fault."""

    message: str
    stack: list[Statement]  # outermost first
    reason: Reason | None = None
    is_undefined: bool = False  # it reads a name that nothing defines
    error_type: str = ""  # the name of the exception's class


class FailureClassifier:
    """With `allows_other_versions`, an error that another installation may lack is not a fault."""

    def __init__(self, sources: ScriptSources, allows_other_versions: bool) -> None:
        self.sources, self.allows_other_versions = sources, allows_other_versions
        self.skipped_names: set[str] = set()  # those that skipped statements would have set

    def classify(self, error: BaseException) -> Failure:
        """Return the failure that `error`, which the script raised, amounts to."""
        frames = traceback.walk_tb(error.__traceback__)
        locations = [(frame.f_code.co_filename, line) for frame, line in frames]
        message = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename:
            locations.append((error.filename, error.lineno or 1))
            message = f"SyntaxError: {error.msg}"
        statements = (self.sources.find_statement(*location) for location in locations)
        stack = [statement for statement in statements if statement]
        if isinstance(error, ExecutionStopped | AccessDeniedError):
            return Failure(str(error), stack, error.reason)
        message = self.sources.paths.to_original_text(message)
        reason = self._find_reason(error, stack)
        return Failure(message, stack, reason, isinstance(error, NameError), type(error).__name__)

    def _find_reason(self, error: BaseException, stack: list[Statement]) -> Reason | None:
        if isinstance(error, ModuleNotFoundError) or self.is_caused_by_stub(error):
            return Reason.ENVIRONMENT
        if isinstance(error, MemoryError):
            return Reason.MEMORY
        words = stack[-1].terms if stack else frozenset()
        if self.allows_other_versions and _depends_on_installation(error, words):
            return Reason.ENVIRONMENT
        return None

    def is_caused_by_stub(self, error: BaseException) -> bool:
        """Return whether the code that raised `error` used a stub, or a name that was skipped.

        Only the innermost user statement and its callees count: in plt.plot(f(x)), an error inside
        `f` is not due to the stub.
        """
        # A widget's callback, which a stub never calls, may have been meant to set the attribute.
        owner = error.obj if isinstance(error, AttributeError) else None
        if not isinstance(owner, ModuleType) and any(map(is_stub, _list_attributes(owner))):
            return True
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            statement = self.sources.find_statement(frame.f_code.co_filename, line)
            variables = frame.f_globals | dict(frame.f_locals)
            names = statement.reads if statement else frame.f_locals
            if any(is_stub(variables.get(name)) for name in names):
                return True
            if statement:
                reads_skipped = not self.skipped_names.isdisjoint(statement.reads)
                prompts = bool({"input", "rawinput"} & statement.terms)
                return prompts or (reads_skipped and isinstance(error, NameError))
        return False


def _list_attributes(owner: object) -> list[object]:
    return list(getattr(owner, "__dict__", {}).values())


def _depends_on_installation(error: BaseException, words: frozenset[str]) -> bool:
    """Return whether the user's own installation may not raise `error` at a line of `words`."""
    match error:
        case AttributeError(obj=owner):
            library = type(owner).__module__.partition(".")[0]
            has_changed = library in LIBRARIES and library != "numpy"  # ndarray's API is stable
            return isinstance(owner, ModuleType) or has_changed
        case NameError(name=name):
            return name in PYTHON2_NAMES
        case TypeError():
            return bool(words & RESTRICTED_WORDS)
        case IndexError() | ValueError():
            return "argv" in words
    return isinstance(error, OSError | ImportError | SystemExit)
