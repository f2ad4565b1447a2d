"""Run a user's script or notebook as `__main__`, in a worker process and a working copy.

It changes the interpreter's global state for good, so a process runs only one script.
"""

import ast
import builtins
import importlib.util
import os
import re
import sys
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, Protocol

from mlclass._core.execution import headless, plotting, truncation
from mlclass._core.execution.compiler import USER_MODULE_MARKER, compile_statements
from mlclass._core.execution.edits import SiteTransform, SourceEdit
from mlclass._core.execution.imports import ImplicitRelativeFinder, ScriptImportHook, is_stubbed
from mlclass._core.execution.limits import Limits
from mlclass._core.execution.old_libraries import OutdatedUse, outdated_uses
from mlclass._core.execution.old_library_transform import OldLibraryTransform
from mlclass._core.execution.script_failures import Failure, FailureClassifier
from mlclass._core.execution.script_sources import ScriptSources
from mlclass._core.execution.stubs import (
    MAX_PROMPTS,
    PYTHON2_BUILTINS,
    STUBBED_LIBRARIES,
    NoOpStub,
    build_builtins,
    is_submission_name,
)
from mlclass._core.execution.termination import AccessDeniedError, Reason
from mlclass._core.execution.truncation import TruncationSettings
from mlclass._core.source.python import PythonSource
from mlclass._core.source.statements import Statement

MAX_CRASHES = 20  # of one statement. A loop may never end without it, so the next is not skipped.


@dataclass(frozen=True)
class ScriptSettings:
    """The defaults run a script as the installed Python and libraries would."""

    emulates_old_libraries: bool = False
    truncation: TruncationSettings | None = None
    continues_after_errors: bool = False  # in top-level statements; only the first is reported
    records_crashes: bool = False  # it continues, in main() too, and the observer gets each error
    uses_matplotlib: bool = False  # if it is installed, in place of a stub
    replies: tuple[str, ...] = ()  # to input(), in order
    search_path: tuple[Path, ...] = ()  # appended to sys.path
    replaced_files: frozenset[str] = frozenset()  # names read beside the script, whatever the path
    edit: SourceEdit | None = None


@dataclass(frozen=True)
class ScriptOutcome:
    failure: Failure | None  # the first, if the script continued after it
    valid_event_count: int | None  # the observer's count at that failure; None if all are valid
    has_shortened_loop: bool
    has_stopped_optimiser: bool
    outdated_uses: tuple[OutdatedUse, ...]


class ScriptObserver(Protocol):
    """What plugs into a run, as the tracer's recorder does."""

    @property
    def hooks(self) -> Mapping[str, Any]:
        """The builtins that the code inserted by its transform calls."""

    @property
    def call_depth(self) -> int:
        """The number of calls that it is recording now, the script included."""

    @property
    def event_count(self) -> int:
        """The number of events that it has recorded."""

    @property
    def outputs(self) -> plotting.PlotObserver:
        """What receives the script's plots."""

    def create_transform(self, source: PythonSource) -> ast.NodeTransformer:
        """Return the transform that instruments `source`, one of the user's files."""

    def is_main_frame(self, frame: FrameType) -> bool:
        """Return whether `frame` runs the script's top level, or a main() that stands for it."""

    def record_crash(self, failure: Failure) -> None:
        """Receive the `failure` of a statement, after which the script continues."""

    def record(self) -> AbstractContextManager[None]:
        """Return the context in which the script runs."""


def run_script(
    script: Path,
    arguments: Sequence[str],
    sources: ScriptSources,
    limits: Limits,
    settings: ScriptSettings,
    observer: ScriptObserver,
) -> ScriptOutcome:
    """Run `script`, a file of the working copy, with the command-line `arguments`.

    What the script raises is returned in the outcome. Raises ValueError for a submit script.
    """
    if is_submission_name(script.name):
        raise ValueError(f"{script.name} is a submit script, and those are never run")
    runtime = _ObservedRuntime(sources, settings, observer)
    runtime.install(script, arguments)
    vars(builtins).update(observer.hooks)
    final_failure = None
    try:
        code = runtime.compile_file(script, runtime.main)
        with limits.enforce(), observer.record():
            exec(code, vars(runtime.main))
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            final_failure = runtime.classifier.classify(error)
    return ScriptOutcome(
        runtime.first_error or final_failure or runtime.first_environment_failure,
        runtime.valid_event_count,
        runtime.truncation.has_shortened_loop,
        runtime.truncation.has_stopped_optimiser,
        tuple(
            use._replace(file=str(sources.paths.to_original_path(Path(use.file))))
            for use in outdated_uses
        ),
    )


class ScriptRuntime(ABC):
    """The state of one run, and the hook that headless.py's transform calls."""

    instrumenters: Sequence[Callable[[PythonSource], ast.NodeTransformer]] = ()
    patches: Mapping[str, Callable[[ModuleType], None]] = frozendict()  # see ScriptImportHook

    def __init__(self, sources: ScriptSources, settings: ScriptSettings) -> None:
        self.sources, self.settings = sources, settings
        self.classifier = FailureClassifier(sources, settings.emulates_old_libraries)
        self.main = ModuleType("__main__")
        self.truncation = truncation.Truncation(settings.truncation or TruncationSettings())
        self.stubbed_libraries = STUBBED_LIBRARIES
        if settings.uses_matplotlib and importlib.util.find_spec("matplotlib"):
            self.stubbed_libraries -= plotting.PLOTTING_LIBRARIES
        self._worker_main = sys.modules["__main__"]  # referenced, so that it is not finalised

    def install(self, script: Path, arguments: Sequence[str]) -> None:
        """Set up the interpreter as `python script *arguments` would, with the stubs and hooks."""
        os.chdir(script.parent)
        sys.argv, self.main.__file__ = [script.name, *arguments], str(script)
        sys.path.insert(0, str(script.parent))
        sys.path += map(str, self.settings.search_path)
        import_hook = ScriptImportHook(
            self.sources.is_user_file, self._execute_file, self.stubbed_libraries, self.patches
        )
        sys.meta_path.insert(0, import_hook)
        if self.settings.emulates_old_libraries:
            sys.meta_path.append(ImplicitRelativeFinder(import_hook))
        for name, module in list(sys.modules.items()):  # the fork server may have imported it
            if is_stubbed(name, self.stubbed_libraries):
                del sys.modules[name]
            elif name in self.patches:
                self.patches[name](module)
        sys.modules["__main__"] = self.main
        vars(builtins).update(build_builtins(MAX_PROMPTS - 1, self.settings.replies))
        vars(builtins).update({headless.HOOK: self, truncation.HOOK: self.truncation})

    def compile_file(self, file: Path, module: ModuleType) -> CodeType:
        """Return the code of `file`, and prepare `module` to run it."""
        source = self.sources.get_source(file)
        self.sources.get_statements(str(file))  # the trace needs its table even if nothing runs
        if source.unparsed and not source.cell_starts:  # a notebook runs its other cells
            raise SyntaxError(
                source.unparsed[0].message, (str(file), source.unparsed[0].line, 0, "")
            )
        for target, written in source.written_files.items():  # by %%writefile
            target.write_text(written.text, encoding="utf-8")
        vars(module)[USER_MODULE_MARKER] = True
        if source.is_python2:
            vars(module).update(PYTHON2_BUILTINS, input=vars(builtins)["input"].evaluate)
        return compile_statements(source.statements, file, self.create_transforms(source))

    def create_transforms(self, source: PythonSource) -> list[ast.NodeTransformer]:
        """Return the transforms through which `source` is compiled, in order."""
        transforms = [
            headless.HeadlessTransform(source, self.stubbed_libraries),
            *(create_transform(source) for create_transform in self.instrumenters),
        ]
        if self.settings.truncation:
            transforms.insert(0, truncation.TruncationTransform(self.settings.truncation))
        if edit := self.settings.edit:
            replacement = edit.site.parse(edit.new_text)
            transforms.insert(0, SiteTransform(source, [edit.site], lambda *_: replacement))
        if self.settings.emulates_old_libraries:
            transforms.append(OldLibraryTransform(source.divides_integers))
        return transforms

    def _execute_file(self, file: Path, module: ModuleType) -> None:
        exec(self.compile_file(file, module), vars(module))

    # Hooks

    @abstractmethod
    def should_skip(self) -> bool:
        """Return whether the script continues after the statement that has just raised."""

    def run_file(self, file: str) -> None:
        """Run `file` in the script's namespace, as `%run` does, unless it is a submit script."""
        if not is_submission_name(Path(file).name):
            self._execute_file(Path(file), self.main)

    def define_stubs(self, names: Sequence[str]) -> None:
        """Bind each of `names` that the calling module has not defined to a stub."""
        variables = sys._getframe(1).f_globals
        variables.update({name: NoOpStub() for name in names if name not in variables})

    def locate_data_file(self, file: Any) -> Any:
        """Return `file` or, if it is missing or replaced, the same name beside the script."""
        if isinstance(file, str | os.PathLike):
            name = re.split(r"[/\\]", str(file))[-1]
            for candidate in name, f"{name}.mat":
                sibling = self.sources.paths.script_directory / candidate
                if os.path.isfile(sibling) and self._is_replaced_by(file, sibling):
                    return str(sibling)
        return file

    def _is_replaced_by(self, file: str | os.PathLike[str], sibling: Path) -> bool:
        if not os.path.exists(file):
            return True
        return sibling.name in self.settings.replaced_files and not sibling.samefile(file)


class _ObservedRuntime(ScriptRuntime):
    """A whole run, whose outputs and errors go to `observer`."""

    def __init__(
        self, sources: ScriptSources, settings: ScriptSettings, observer: ScriptObserver
    ) -> None:
        super().__init__(sources, settings)
        self.observer = observer
        self.first_error: Failure | None = None
        self.first_environment_failure: Failure | None = None
        self.valid_event_count: int | None = None
        self._crash_counts: Counter[Statement | None] = Counter()
        self.instrumenters = [observer.create_transform]
        self.patches = {
            "matplotlib": plotting.disable_backend_selection,
            plotting.PATCHED_MODULE: partial(plotting.patch_matplotlib, observer.outputs),
        }

    def should_skip(self) -> bool:
        error = sys.exception()
        assert error
        is_external = isinstance(error, AccessDeniedError) and error.reason is not Reason.FILES
        is_environmental = is_external or self.classifier.is_caused_by_stub(error)
        if is_environmental:
            for statement in self.classifier.classify(error).stack[:1]:
                self.classifier.skipped_names.update(statement.writes)
        if self.settings.records_crashes:
            return self._record_crash(error, sys._getframe(1), is_environmental)
        if is_environmental:
            return True
        is_in_main = sys._getframe(1).f_globals is vars(self.main)
        if not (self.settings.continues_after_errors and is_in_main):
            return False
        if self.observer.call_depth > 1:
            return False
        failure = self.classifier.classify(error)
        # After a missing file or library, any error may be a consequence of it.
        if failure.reason or self.first_environment_failure:
            self.first_environment_failure = self.first_environment_failure or failure
        elif not self.first_error:
            self.first_error, self.valid_event_count = failure, self.observer.event_count
        return True

    def _record_crash(self, error: BaseException, frame: FrameType, is_environmental: bool) -> bool:
        """Return whether `frame` continues after `error`, and if so pass that to the observer.

        A function is abandoned at its error, unless the statement that raised only plots or needs
        something that is unavailable. An error that the script may catch itself is left to it.
        """
        failure = self.classifier.classify(error)
        statement = self.sources.find_statement(frame.f_code.co_filename, frame.f_lineno)
        if not is_environmental:
            variables = frame.f_globals | dict(frame.f_locals)
            values = map(variables.get, statement.reads if statement else ())
            is_plotting = any(map(plotting.is_plotting_object, values))
            is_top_level = frame.f_code.co_name == "<module>"
            if not (is_plotting or is_top_level or self.observer.is_main_frame(frame)):
                return False
            if self._has_enclosing_try(frame):
                return False
        self._crash_counts[statement] += 1
        if self._crash_counts[statement] <= MAX_CRASHES:
            self.observer.record_crash(failure)
            return True
        return not (statement and any(block.keyword == "while" for block in statement.blocks))

    def _has_enclosing_try(self, frame: FrameType) -> bool:
        """Return whether one of the user's statements that led to `frame` is in a `try` block."""
        callers = traceback.walk_stack(frame.f_back)
        statements = (self.sources.find_statement(f.f_code.co_filename, n) for f, n in callers)
        return any(block.keyword == "try" for s in statements if s for block in s.blocks)
