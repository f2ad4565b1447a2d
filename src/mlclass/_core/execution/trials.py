"""Run part of a script many times in one process, each time with another edit.

The script is compiled once. Each site asks a hook whether it is the edited one, and the hook then
runs the new text in the site's frame. A trial starts from a checkpoint, which is a copy of the
variables before a top-level statement.

A checkpoint omits the state of other modules and the links between views, so a trial only suggests
what the edited script does. A whole run with `ScriptSettings.edit` shows it.
"""

import ast
import builtins
import copy
import random
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.execution.compiler import build_hook_call, compile_statements
from mlclass._core.execution.edits import EditSite, SiteTransform, SourceEdit
from mlclass._core.execution.headless import HOOK, HeadlessTransform
from mlclass._core.execution.plotting import is_plotting_object
from mlclass._core.execution.probes import Probe, ProbeTransform
from mlclass._core.execution.script_runner import ScriptRuntime, ScriptSettings
from mlclass._core.execution.script_sources import ScriptSources
from mlclass._core.source.python import PythonSource
from mlclass._core.source.statements import Statement


class TrialStopped(BaseException):
    """Ends a trial early. An `except Exception` in the script does not catch it."""


class Checkpoint(NamedTuple):
    variables: dict[str, Any]
    prompt_state: dict[str, Any]
    numpy_state: Any
    random_state: Any


class TrialRuntime(ScriptRuntime):
    """Set `sites` and `probes`, call `install` and `save_checkpoints`, and then `prepare_trial`."""

    sites: Collection[EditSite] = ()
    probes: Collection[tuple[Statement, Probe]] = ()
    _edit: tuple[tuple[str, int, int], CodeType] | None = None  # see _get_key
    _result: Any = None

    def __init__(self, sources: ScriptSources, settings: ScriptSettings) -> None:
        super().__init__(sources, replace(settings, uses_matplotlib=False))
        self._failed_lines: set[tuple[str, int]] = set()  # in the unedited script

    def save_checkpoints(self, script: Path, lines: Iterable[int]) -> None:
        """Run `script`, and save a checkpoint before the top-level statement at each of `lines`."""
        self._script, self._checkpoints = script, dict[int, Checkpoint]()
        self._parts: dict[tuple[int, int], CodeType] = {}
        self.compile_file(script, self.main)
        previous = 0
        for index in sorted(set(map(self._find_index, lines))):
            exec(self._compile_part(previous, index), vars(self.main))
            self._checkpoints[index] = Checkpoint(
                _copy_variables(vars(self.main)),
                _copy_variables(vars(builtins.input)),
                np.random.get_state(),
                random.getstate(),
            )
            previous = index

    def prepare_trial(self, edit: SourceEdit | None, first_line: int, last_line: int) -> CodeType:
        """Restore the checkpoint at `first_line`, and return the code from there to `last_line`.

        The code is to run in `main`, and has `edit`. Raises SyntaxError if that does not compile.
        """
        self._edit = (_get_key(edit.site), self._compile_edit(edit)) if edit else None
        first, last = self._find_index(first_line), self._find_index(last_line)
        checkpoint = self._checkpoints[first]
        vars(self.main).clear()
        vars(self.main).update(_copy_variables(checkpoint.variables))
        vars(builtins.input).update(_copy_variables(checkpoint.prompt_state))
        np.random.set_state(checkpoint.numpy_state)
        random.setstate(checkpoint.random_state)
        return self._compile_part(first, last + 1)

    def create_transforms(self, source: PythonSource) -> list[ast.NodeTransformer]:
        dispatch = SiteTransform(source, self.sites, _build_dispatch)
        probes = (ProbeTransform(probe) for s, probe in self.probes if s.file == source.path)
        return [dispatch, *probes, *super().create_transforms(source)]

    def _find_index(self, line: int) -> int:
        """Return the index of the last top-level statement that begins at or above `line`."""
        statements = self.sources.get_source(self._script).statements
        return max((k for k, node in enumerate(statements) if node.lineno <= line), default=0)

    def _compile_part(self, start: int, stop: int) -> CodeType:
        if (start, stop) not in self._parts:
            source = self.sources.get_source(self._script)
            self._parts[start, stop] = compile_statements(
                source.statements[start:stop], self._script, self.create_transforms(source)
            )
        return self._parts[start, stop]

    def _compile_edit(self, edit: SourceEdit) -> CodeType:
        node = edit.site.parse(edit.new_text)
        if edit.site.is_expression:
            call = build_hook_call(HOOK, "store_result", node, node)
            node = ast.copy_location(ast.Expr(call), node)
        file = self.sources.paths.to_copy_path(edit.site.file)
        statement = self.sources.find_statement(str(file), edit.site.line)
        probes = (p for s, p in self.probes if statement and s.position == statement.position)
        transforms = [
            *(ProbeTransform(probe, is_fragment=True) for probe in probes),
            *super().create_transforms(self.sources.get_source(file)),
        ]
        # Error handlers would double the time to compile it, and run_edit handles errors.
        needed = (transform for transform in transforms if type(transform) is not HeadlessTransform)
        return compile_statements([node], file, needed).replace(co_name="<edit>")

    # Hooks

    def should_skip(self) -> bool:
        """Skip a top-level or plotting statement that raises in the unedited script too."""
        frame = sys._getframe(1)
        position = frame.f_code.co_filename, frame.f_lineno
        if not self._edit and position not in self._failed_lines:
            error = sys.exception()
            assert error
            if frame.f_code.co_name == "<module>" or self.classifier.is_caused_by_stub(error):
                self._failed_lines.add(position)
        return position in self._failed_lines

    def is_edited(self, key: tuple[str, int, int]) -> bool:
        """Return whether the current trial edits the site that has this `key`."""
        return bool(self._edit and self._edit[0] == key)

    def run_edit(self) -> Any:
        """Run the new text in the caller's frame, and return its value if it is an expression."""
        assert self._edit
        frame, self._result = sys._getframe(1), None
        try:
            exec(self._edit[1], frame.f_globals, frame.f_locals)
        except Exception as error:
            raise TrialStopped from error
        return self._result

    def store_result(self, value: Any) -> None:
        """Keep the `value` of an edited expression for run_edit."""
        self._result = value


def _get_key(site: EditSite) -> tuple[str, int, int]:
    """Return what identifies `site`, in a form that can be a constant of compiled code."""
    return str(site.file), site.line, site.column


def _build_dispatch(site: EditSite, node: Any) -> ast.AST:
    """Return `run_edit() if is_edited(...) else node`, as an expression or a statement."""
    test = build_hook_call(HOOK, "is_edited", node, _get_key(site))
    call = build_hook_call(HOOK, "run_edit", node)
    if site.is_expression:
        return ast.copy_location(ast.IfExp(test, call, node), node)
    return ast.copy_location(ast.If(test, [ast.copy_location(ast.Expr(call), node)], [node]), node)


def _copy_variables(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Return a deep copy of `variables`. Modules, open files and figures are shared."""
    copies, memo = dict(variables), dict[int, Any]()
    for name, value in variables.items():
        if not (name.startswith("__") or is_plotting_object(value)):
            with suppress(Exception):
                copies[name] = copy.deepcopy(value, memo)
    return copies
