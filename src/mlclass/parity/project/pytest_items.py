"""The tests that the pytest plugin collects for `[tool.mlclass]`: one for each .m function."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mlclass._core.comparison.verdict import Verdict
from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.functions import discover_project, list_reported_functions
from mlclass.parity.project.ports import PortIndex
from mlclass.parity.project.rendering import render_details, shorten_location
from mlclass.parity.project.results import compute_exit_status
from mlclass.parity.project.settings import ProjectSettings
from mlclass.parity.project.verdicts import ProjectChecker

CHECKERS = pytest.StashKey[dict[Path, ProjectChecker | str]]()


def get_checker(config: pytest.Config, file: Path, settings: ProjectSettings) -> ProjectChecker:
    """Return the checker for the `settings` in `file`. Each process runs the drivers once.

    If that fails, the current test fails with the cause, and later ones refer to it.
    """
    checkers = config.stash.setdefault(CHECKERS, {})
    if file not in checkers:
        try:
            context = ProjectContext(settings)
        except (ValueError, OSError, RuntimeError) as error:
            checkers[file] = "The drivers' calls could not be recorded. The first failure says why."
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        config.add_cleanup(context.close)
        checkers[file] = ProjectChecker(context)
    if isinstance(checker := checkers[file], str):
        pytest.fail(checker, pytrace=False)
    return checker


class ProjectFile(pytest.File):
    """A pyproject.toml with the table of `settings`. Collecting it runs no code."""

    def __init__(self, *, settings: ProjectSettings, **options: Any) -> None:
        super().__init__(**options)
        self.settings = settings

    def collect(self) -> Iterator[pytest.Item]:
        try:
            project = discover_project(self.settings)
            assert self.settings.port
            ports = PortIndex(self.settings.port, self.settings.names)
            functions = list_reported_functions(project, self.settings, ports)
        except (ValueError, OSError) as error:
            raise self.CollectError(str(error)) from None
        counts = Counter(function.name for function in functions)
        for function in functions:
            file = function.file
            suffix = f"[{file.parent.name}/{file.name}]" if counts[function.name] > 1 else ""
            key = file, function.line
            yield FunctionItem.from_parent(self, name=function.name + suffix, key=key)


class FunctionItem(pytest.Item):
    """The test of the function whose file and line are `key`.

    It passes if the function is right, fails if `mlclass parity` would, and is otherwise skipped.
    """

    def __init__(self, *, key: tuple[Path, int], **options: Any) -> None:
        super().__init__(**options)
        self.key = key
        self.add_marker("octave")

    def runtest(self) -> None:
        assert isinstance(self.parent, ProjectFile)
        settings = self.parent.settings
        checker = get_checker(self.config, self.path, settings)
        [function] = (f for f in checker.functions if (f.file, f.line) == self.key)
        result = checker.check_function(function)
        self.user_properties += {
            "verdict": str(result.verdict),
            "ported": result.has_port,
            "calls": result.call_count,
            "compared": result.case_count,
            "worst_error": result.worst_error,
        }.items()
        details = "\n".join(render_details(result))
        if compute_exit_status([result], settings.strict):
            location = result.python_location or result.octave_location
            heading = f"{result.verdict} {function.name}  {shorten_location(location)}"
            pytest.fail(f"{heading}\n{details}", pytrace=False)
        if result.verdict != Verdict.RIGHT:
            message = f"{function.name} is {result.verdict}. {details}"
            raise pytest.skip.Exception(message, _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.key[0], self.key[1] - 1, self.name
