"""Grade functions that are defined in a running notebook."""

import inspect
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.workspace import Workspace
from mlclass._paths import is_package_file
from mlclass.grader.pipeline import grade
from mlclass.grader.reporting.findings import Finding
from mlclass.grader.reporting.report import Part, Report
lazy from mlclass.grader.reporting.html import SourceLines, render_html
lazy from mlclass.grader.reporting.text import MAX_WIDTH, render_report

MODULE_FILE = Path("notebook.py")
DISPLAYED_FILE = Path("your code")
HINT_CALL = "check(..., hint=True)"
MAX_LITERAL_LENGTH = 1000  # a longer value is data, which the grader replaces with its own


@dataclass(frozen=True, repr=False)
class NotebookReport(Report):
    """A report that a notebook displays when it is the value of a cell."""

    shows_hints: bool = False
    sources: Mapping[str, SourceLines] = frozendict()  # by function name
    hidden_names: Collection[str] = ()  # callees that are right, or are no course function

    @property
    def parts(self) -> list[Part]:
        return []  # a total out of 100 means nothing for one cell's functions

    def __repr__(self) -> str:
        return render_report(self.select_displayed(), MAX_WIDTH, self.shows_hints, HINT_CALL).plain

    def _repr_html_(self) -> str:
        return render_html(self.select_displayed(), self.shows_hints, HINT_CALL, self.sources)

    def select_displayed(self) -> NotebookReport:
        """Return a copy without the rows of `hidden_names`."""
        return replace(
            self,
            functions=[row for row in self.functions if row.name not in self.hidden_names],
            unplaced=[row for row in self.unplaced if row.name not in self.hidden_names],
        )


@dataclass
class ModuleBuilder:
    """Builds the source of a module that defines some functions, and all that they use."""

    sources: dict[str, str] = field(default_factory=dict)  # by the name that each defines
    first_lines: dict[str, int] = field(default_factory=dict)  # of each function, in its cell

    def add_definition(self, name: str, value: Any) -> None:
        """Add source that binds `name` to `value`, and the source of whatever that uses."""
        if name in self.sources:
            return
        if is_learner_function(value):
            function, self.sources[name] = inspect.unwrap(value), ""
            for used in list_global_names(function.__code__):
                if used in function.__globals__:
                    self.add_definition(used, function.__globals__[used])
            self.sources[name] = get_function_source(function, name)
            self.first_lines[name] = function.__code__.co_firstlineno
        elif not isinstance(value, ModuleType) and is_learner_function(
            getattr(value, "pyfunc", None)
        ):
            self.add_definition(f"_{name}", value.pyfunc)
            self.sources[name] = f"import numpy\n{name} = numpy.vectorize(_{name})"
        else:
            self.sources[name] = format_binding(name, value)

    def list_cell_lines(self) -> list[int]:
        """Return the line in its cell of each line of the module, or 0 if it is generated."""
        return [
            self.first_lines[name] + offset if name in self.first_lines else 0
            for name, source in self.sources.items()
            for offset in range(source.count("\n") + 1)
        ]


def check(*functions: Callable[..., Any], hint: bool = False, strict: bool = False) -> Report:
    """Grade `functions`, and those that they call, as `mlclass check` would. Return the report.

    `hint` and `strict` are the command's options. The source runs in a worker process, so the
    notebook's variables are unchanged.
    """
    if not functions:
        raise TypeError("check requires a function: check(costFunctionReg)")
    builder = ModuleBuilder()
    for function in functions:
        if not is_learner_function(function):
            raise TypeError(f"check requires a function that you wrote, not {function!r:.80}")
        builder.add_definition(function.__name__, function)
    builder.sources["#"] = build_context_source(functions)
    with Workspace() as workspace:
        file = workspace.directory / MODULE_FILE
        file.write_text("\n".join(builder.sources.values()), encoding="utf-8")
        report = grade(file, strict=strict, scripts=False)
    cell_lines = builder.list_cell_lines()
    callees_first = sorted(report.functions, key=lambda finding: len(finding.result.callee_ids))
    unremarkable = {row.name for row in report.functions if row.verdict is Verdict.RIGHT}
    unremarkable |= {row.name for row in report.unplaced if not row.cause}
    return NotebookReport(
        "notebook",
        [relocate_finding(finding, cell_lines) for finding in callees_first],
        [relocate_finding(finding, cell_lines) for finding in report.unplaced],
        report.problems,
        shows_hints=hint,
        sources={
            name: dict(enumerate(builder.sources[name].splitlines(), first_line))
            for name, first_line in builder.first_lines.items()
        },
        hidden_names=unremarkable - {function.__name__ for function in functions},
    )


def relocate_finding(finding: Finding, cell_lines: list[int]) -> Finding:
    """Return `finding` with each line of the generated module replaced from `cell_lines`."""

    def relocate(location: SourceLocation) -> SourceLocation:
        if location.file != MODULE_FILE:
            return location
        return replace(location, file=DISPLAYED_FILE, line=cell_lines[location.line - 1])

    result = replace(
        finding.result.map_locations(relocate), location=SourceLocation(DISPLAYED_FILE)
    )
    return replace(finding, result=result)


def build_context_source(functions: Sequence[Any]) -> str:
    """Return code that never runs, but gives discovery the context of `functions` in the notebook.

    That is whether it uses np.matrix or pandas, and whether a lesson's steps call them.
    """
    variables = inspect.unwrap(functions[0]).__globals__
    containers = {type(value).__name__ for value in variables.values()} & {"matrix", "DataFrame"}
    lines = [f"lambda: library.{container}()" for container in sorted(containers)]
    if getattr(variables.get("Lesson"), "__module__", "").startswith("mlclass."):
        lines.append("from mlclass.common.lesson import Lesson")
        names = (function.__name__ for function in functions)
        lines += [f"lambda: {name}()" for name in names if name.isidentifier()]
    return "\n".join(lines)


def is_learner_function(value: Any) -> bool:
    """Return whether `value` is a Python function from neither mlclass nor an installed library."""
    if not inspect.isfunction(value := inspect.unwrap(value) if callable(value) else value):
        return False
    if value.__module__ == "__main__":
        return True
    file = Path(value.__code__.co_filename)
    return not (
        is_package_file(file) or any(map(file.is_relative_to, (sys.prefix, sys.base_prefix)))
    )


def format_binding(name: str, value: Any) -> str:
    """Return source that binds `name` to `value`: a module, a library's function, or data."""
    if isinstance(value, ModuleType):
        statement = f"import {value.__name__} as {name}"
        if (file := getattr(value, "__file__", None)) and Path(file).name != "__init__.py":
            return f"sys.path.append({str(Path(file).parent)!r})\n{statement}"
        return statement
    if callable(value) and hasattr(value, "__name__"):
        module = getattr(value, "__module__", None) or "scipy.special"  # whose ufuncs have none
        return f"from {module} import {value.__name__} as {name}"
    if (
        isinstance(value, int | float | str | list | tuple)
        and len(repr(value)) < MAX_LITERAL_LENGTH
    ):
        return f"{name} = {value!r}"
    return f"{name} = data()"  # never run: the grader supplies its own data


def list_global_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in `code`, and in the code nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from list_global_names(constant)


def get_function_source(function: Any, name: str) -> str:
    """Return source that defines `function`, and binds it to `name`."""
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except OSError:
        raise ValueError(f"the source of {name} is not available: save it in a file") from None
    if function.__name__ in (name, "<lambda>"):
        return source
    return f"{source}\n{name} = {function.__name__}"
