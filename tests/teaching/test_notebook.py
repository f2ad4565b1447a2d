"""`start --notebook`: its cells, its diagrams and its slider."""

import base64
import json
import os
import re
import sys
import tomllib
from pathlib import Path

import nbclient
import nbformat
import pytest

from mlclass._course import EXERCISES
from mlclass._course.registry import list_drivers
from mlclass.common.figures import new_axes
from mlclass.teaching import interactive, lessons, pages
from mlclass.teaching.driver_scripts import parse_driver
from mlclass.teaching.interactive import create_slider
from mlclass.teaching.practice import MISMATCH_MARKER, Lesson
from mlclass.teaching.stubs import get_homework_specs

SOLUTIONS_FILE = Path(__file__).parents[1] / "data/starter_solutions.toml"
SOLUTIONS = tomllib.loads(SOLUTIONS_FILE.read_text("utf-8"))
WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"


def build_notebook(exercise, solved_names):
    notebook = nbformat.reads(lessons.render_notebook(exercise), as_version=4)
    for cell in notebook.cells:
        for name in solved_names:
            statement = f'raise NotImplementedError("{name}")'
            cell.source = cell.source.replace(statement, SOLUTIONS[exercise][name])
    return notebook


@pytest.mark.parametrize("exercise", EXERCISES)
def test_notebook_has_every_step_and_diagram(exercise):
    notebook = build_notebook(exercise, [])
    nbformat.validate(notebook)
    for cell in notebook.cells:
        names = re.findall(r"\]\((?:attachment:)?([^)]+png)\)", cell.source)
        assert list(cell.get("attachments", ())) == names
        for name in names:
            image = (pages.DOCS_DIRECTORY / "img/lessons" / name).read_bytes()
            assert base64.b64decode(cell.attachments[name]["image/png"]) == image
    text = "\n".join(cell.source for cell in notebook.cells)
    titles = [step.title for name in list_drivers([exercise]) for step in parse_driver(name).steps]
    assert re.findall(rf'lesson.step\("(?!{lessons.EXAMPLE_TITLE})(.+)"\)', text) == titles
    assert not any(word in text for word in ("<img", ".md)", "<!--", "```python", "if lesson.draw"))


@pytest.mark.parametrize("exercise", EXERCISES)
def test_examples_and_slider_run_with_a_learners_solutions(exercise, tmp_path, monkeypatch, pyplot):
    monkeypatch.chdir(tmp_path)
    lines, namespace = [], {"__name__": "__main__"}
    namespace["lesson"] = Lesson(exercise, say=lines.append, namespace=namespace)
    namespace["print"] = lambda *values: lines.append(" ".join(map(str, values)))
    cells = build_notebook(exercise, SOLUTIONS[exercise]).cells
    for source in (cell.source for cell in cells if cell.cell_type == "code"):
        if "lesson.step(" in source and lessons.EXAMPLE_TITLE not in source:
            compile(source, "step", "exec")  # the drivers' tests run it
            continue
        exec(
            re.sub(r"\ncheck\(\w+\)$", "", source).replace("\ncreate_", "\ns = create_"), namespace
        )
        assert re.findall(r"# prints: (.*)", source) in ([], lines[-1:])
    namespace["s"].plot(namespace["s"].initial_value)
    assert f"{namespace['s'].initial_value:g}" in pyplot.gca().get_title()


def test_partly_solved_notebook_runs_in_a_real_kernel(mlclass, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    notebook = build_notebook("ex2", ["sigmoid", "costFunction"])
    for cell in notebook.cells:  # each check starts a process, so only one is kept
        cell.source = re.sub(r"\ncheck\((?!sigmoid)\w+\)$", "", cell.source)
    nbclient.execute(notebook, cwd=tmp_path, timeout=120)
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "0.693147   (expected 0.693147)" in outputs
    assert "Worked example\\n  Skipped: write predict first" in outputs
    assert '"text/plain": "Skipped: write costFunctionReg first."' in outputs  # the slider
    assert "image/png" in outputs
    assert MISMATCH_MARKER not in outputs

    nbformat.write(notebook, tmp_path / "ex2.ipynb")
    report = json.loads(mlclass("check", "ex2.ipynb", "--json").stdout)
    assert {row["function"]: row["verdict"] for row in report["functions"]} == {
        "sigmoid": "right",
        "costFunction": "right",
        "predict": "not-attempted",
        "costFunctionReg": "not-attempted",
    }


def plot_reciprocal(value):
    new_axes(title=f"{1 / (value - 2)}").set_axis_off()


def test_slider_redraws_and_reports_an_error_in_place_of_the_figure(pyplot):
    slider = create_slider(plot_reciprocal, "x", [1, 2, 3, 4, 5])
    control, message, image = slider.build_widget(slider.render_frame(3)).children
    initial_image = image.value
    control.value = 2
    assert message.value.startswith("Stopped: ZeroDivisionError")
    assert image.layout.display == "none"
    control.value = 4
    assert (message.value, image.layout.display) == ("", None)
    assert image.value != initial_image
    control.value = 3
    assert image.value == initial_image
    assert pyplot.get_fignums() == []


def test_slider_has_a_static_figure_with_and_without_ipywidgets(monkeypatch, pyplot):
    slider = create_slider(plot_reciprocal, "x", [3, 4, 5])
    bundle = slider._repr_mimebundle_()
    assert bundle.pop(WIDGET_TYPE)
    assert bundle["image/png"].startswith(b"\x89PNG")
    monkeypatch.setattr(interactive, "find_spec", lambda name: None)
    assert slider._repr_mimebundle_() == bundle


def test_without_a_page_each_stub_precedes_the_first_step_that_calls_it(monkeypatch, tmp_path):
    monkeypatch.setattr(pages, "DOCS_DIRECTORY", tmp_path)
    code = "\n".join(source for kind, source in lessons.generate_cells("ex2") if kind == "code")
    for spec in get_homework_specs("ex2"):
        assert code.index(f"{spec.name}(") == code.index(f"def {spec.name}(") + len("def ")
    assert lessons.render_readme("ex2").startswith("# Exercise 2\n")
