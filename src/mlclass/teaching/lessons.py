"""Render an exercise's lesson as a README or as a notebook.

A stub or a step that the page does not position still appears in the notebook: a stub before the
first step that calls it, and the rest last.
"""

import ast
import base64
import json
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from mlclass._course.registry import list_drivers
from mlclass.teaching.driver_scripts import DriverScript, Step, parse_driver, remove_draw_guards
from mlclass.teaching.pages import IMAGE_PATH, Block, BlockKind, read_images, read_page
from mlclass.teaching.stubs import (
    Import,
    collect_imports,
    find_exporting_module,
    format_imports,
    format_stub,
    get_homework_specs,
)

DIRECTORY_GUIDE = """\
> **How to use this directory.** Read this file in a Markdown preview, which typesets its formulas \
and folds its hints. Each function that you write has its own file. {run} runs the exercise as far \
as your functions allow, prints the expected value beside each result, and saves the figures in \
`figures/`. `mlclass check .` grades your functions and names the cause of a failure; add `--hint` \
for the fix."""

NOTEBOOK_GUIDE = """\
> **How to use this notebook.** Run the cells from top to bottom. In a function's cell, replace \
the `raise` line with your code. `check` grades it and names the cause of a failure; \
`check(..., hint=True)` adds the fix. The cells after it run a worked example, then that part of \
the exercise, with the expected value beside each result. If you return to an earlier data set, \
run the cell that loads it again."""

EXAMPLE_TITLE = "Worked example"
NOTEBOOK_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


class Cell(NamedTuple):
    cell_type: Literal["code", "markdown"]
    source: str


def render_readme(exercise: str) -> str:
    """Return the lesson of `exercise` as Markdown for a starter directory."""
    page, driver_names = read_page(exercise), list_drivers([exercise])
    steps = [(name, step.title) for name in driver_names for step in parse_driver(name).steps]
    run = " or ".join(f"`python {name}.py`" for name in driver_names)
    paragraphs = [page.heading, DIRECTORY_GUIDE.format(run=run)]
    for block in page.split_blocks():
        titles = [title for _, title in steps]
        match block:
            case Block(BlockKind.PROSE | BlockKind.STATIC_FIGURE, markdown):
                paragraphs.append(markdown)
            case Block(BlockKind.STUB, name):
                paragraphs.append(f"**Write it in `{name}.py`.**")
            case Block(BlockKind.EXAMPLE, code):
                imports = format_imports(collect_example_imports(code, exercise))
                paragraphs.append(f"```python\n{imports}\n\n{code}\n```")
            case Block(BlockKind.STEPS, title) if title in titles:
                (name, _), *steps = steps[titles.index(title) :]
                paragraphs.append(f'**Run `python {name}.py`**, and read up to "{title}".')
    return "\n\n".join(paragraphs) + "\n"


def render_notebook(exercise: str) -> str:
    """Return the lesson of `exercise` as the JSON of a notebook, with its diagrams attached."""
    cells = [serialise_cell(cell, index) for index, cell in enumerate(generate_cells(exercise))]
    document = {"cells": cells, "metadata": NOTEBOOK_METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, ensure_ascii=False)


def serialise_cell(cell: Cell, index: int) -> dict[str, Any]:
    """Return the nbformat fields of `cell`, which is at `index` in its notebook."""
    fields = {"cell_type": cell.cell_type, "id": f"cell-{index}", "metadata": {}}
    if cell.cell_type == "code":
        return {**fields, "source": cell.source, "execution_count": None, "outputs": []}
    attachments = {
        PurePosixPath(path).name: {"image/png": base64.b64encode(content).decode()}
        for path, content in read_images(cell.source).items()
    }
    source = IMAGE_PATH.sub(r"attachment:\g<name>", cell.source)
    return {**fields, "source": source, "attachments": attachments}


def generate_cells(exercise: str) -> Iterator[Cell]:
    """Yield the cells of the notebook of `exercise`."""
    page = read_page(exercise)
    blocks = page.split_blocks()
    pending_stubs = {spec.name: spec for spec in get_homework_specs(exercise)}
    scripts = [parse_driver(name) for name in list_drivers([exercise])]
    pending_steps = [(script, step) for script in scripts for step in script.steps]

    def generate_stub_cells(names: set[str]) -> Iterator[Cell]:
        for spec in [pending_stubs.pop(name) for name in list(pending_stubs) if name in names]:
            yield Cell("code", f"{format_stub(spec)}\n\n\ncheck({spec.name})")

    def generate_step_cells(count: int) -> Iterator[Cell]:
        for _ in range(count):
            script, step = pending_steps.pop(0)
            yield from generate_stub_cells(step.referenced_names)
            yield Cell("code", format_step_cell(script, step))

    yield Cell("markdown", f"{page.heading}\n\n{NOTEBOOK_GUIDE}")
    yield Cell("code", format_import_cell(exercise, blocks, scripts))
    for block in blocks:
        titles = [step.title for _, step in pending_steps]
        match block:
            case Block(BlockKind.PROSE, markdown):
                yield Cell("markdown", markdown)
            case Block(BlockKind.STUB, name):
                yield from generate_stub_cells({name})
            case Block(BlockKind.EXAMPLE, code):  # a step, so that a stub does not raise
                body = textwrap.indent(code, "    ")
                yield Cell("code", f'with lesson.step("{EXAMPLE_TITLE}"):\n{body}')
            case Block(BlockKind.SLIDER, code):
                yield Cell("code", code)
            case Block(BlockKind.STEPS, title) if title in titles:
                yield from generate_step_cells(titles.index(title) + 1)
    yield from generate_step_cells(len(pending_steps))
    yield from generate_stub_cells(set(pending_stubs))


def collect_example_imports(code: str, exercise: str) -> set[Import]:
    """Return the imports that `code`, from the lesson of `exercise`, needs in a starter.

    In the manual, it runs with NumPy and the exports of `mlclass.common` and of its exercise.
    """
    names = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    homework_names = {spec.name for spec in get_homework_specs(exercise)}
    imports = {(name, name) for name in names & homework_names}
    for package in map(import_module, ("mlclass.common", f"mlclass.{exercise}")):
        imports |= {
            (find_exporting_module(name, getattr(package, name), package.__name__), name)
            for name in names.intersection(package.__all__) - homework_names
        }
    return imports | ({("", "numpy as np")} if "np" in names else set())


def format_import_cell(exercise: str, blocks: list[Block], scripts: list[DriverScript]) -> str:
    """Return the first code cell: the imports of the stubs, of `blocks` and of `scripts`."""
    homework = get_homework_specs(exercise)
    examples = [code for kind, code in blocks if kind in (BlockKind.EXAMPLE, BlockKind.SLIDER)]
    imports = {("mlclass.grader", "check")}.union(
        *map(collect_imports, homework),
        *(collect_example_imports(code, exercise) for code in examples),
        *(script.imports for script in scripts),
    )
    excluded_names = {"run_script", *(spec.name for spec in homework)}
    # Several packages may export one function.
    modules = {name: module for module, name in sorted(imports) if name not in excluded_names}
    lines = format_imports((module, name) for name, module in modules.items())
    return "\n\n\n".join([lines, *(script.helpers for script in scripts if script.helpers)])


def format_step_cell(script: DriverScript, step: Step) -> str:
    """Return the source of the cell for `step`. The first step of `script` creates its Lesson."""
    code = remove_draw_guards(step.code)
    if step is script.steps[0]:
        return f'lesson = Lesson.in_notebook("{script.name}", globals())\n\n{code}'
    return code
