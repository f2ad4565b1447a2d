"""Split a driver into steps, and rewrite it to call a learner's functions."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from mlclass._course.registry import DRIVERS
from mlclass._course.spec import FunctionSpec
from mlclass.common.lesson import Lesson
from mlclass.teaching import practice
from mlclass.teaching.stubs import Import, format_imports, get_homework_specs, list_extra_parameters

DRAW_GUARD = re.compile(r"^( *)if lesson\.draw:\n((?:\1 .*\n?)+)", re.MULTILINE)


class Step(NamedTuple):
    title: str
    code: str
    referenced_names: set[str]


class DriverScript(NamedTuple):
    name: str
    docstring: str
    imports: set[Import]
    helpers: str  # the source between the imports and main
    steps: list[Step]

    def render_file(self) -> str:
        """Return the source of the script in a starter directory."""
        steps = textwrap.indent("\n\n".join(step.code for step in self.steps), "    ")
        parts = [
            f'"""{self.docstring}"""\n\n{format_imports(self.imports)}',
            self.helpers,
            f"def main(lesson: Lesson) -> None:\n{steps}",
            f'if __name__ == "__main__":\n    run_script("{self.name}", main)\n',
        ]
        return "\n\n\n".join(filter(None, parts))


def parse_driver(name: str) -> DriverScript:
    """Return the driver `name`, with its homework functions imported from the learner's files."""
    driver = DRIVERS[name]
    homework = get_homework_specs(driver.exercise)
    source = inspect.getsource(sys.modules[driver.main.__module__])
    source = remove_extra_arguments(source, homework)
    tree, lines = ast.parse(source), source.splitlines()
    [main] = (
        node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "main"
    )

    homework_names = {spec.name for spec in homework}
    imports, imports_end = set(), 0
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module, imports_end = getattr(node, "module", ""), node.end_lineno or 0
            module = practice.__name__ if module == Lesson.__module__ else module
            for alias in map(ast.unparse, node.names):
                imports.add((alias if alias in homework_names else module, alias))

    helpers = "\n".join(lines[imports_end : main.lineno - 1]).strip()
    steps = list(split_steps(main, lines))
    return DriverScript(name, ast.get_docstring(tree) or name, imports, helpers, steps)


def remove_extra_arguments(source: str, homework: list[FunctionSpec]) -> str:
    """Return `source` without the keyword arguments that the stubs of `homework` do not take."""
    extra_parameters = {spec.name: list_extra_parameters(spec) for spec in homework}
    arguments = {
        f", {ast.get_source_segment(source, keyword)}"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        for keyword in node.keywords
        if keyword.arg in extra_parameters.get(node.func.id, ())
    }
    for argument in arguments:
        source = source.replace(argument, "")
    return source


def remove_draw_guards(code: str) -> str:
    """Return `code` with each `if lesson.draw:` replaced by its body: a notebook always draws."""
    return DRAW_GUARD.sub(lambda match: textwrap.indent(textwrap.dedent(match[2]), match[1]), code)


def split_steps(main: ast.FunctionDef, lines: list[str]) -> Iterator[Step]:
    """Yield each `with lesson.step(...)` block of `main`, with the statements that precede it."""
    start = main.lineno
    for statement in main.body:
        if isinstance(statement, ast.With) or statement is main.body[-1]:
            code = textwrap.dedent("\n".join(lines[start : statement.end_lineno])).strip()
            nodes = list(ast.walk(ast.parse(code)))
            calls = (node.items[0].context_expr for node in nodes if isinstance(node, ast.With))
            call = next(calls, None)
            title = ast.literal_eval(call.args[0]) if isinstance(call, ast.Call) else ""
            yield Step(title, code, {node.id for node in nodes if isinstance(node, ast.Name)})
            start = statement.end_lineno or 0
