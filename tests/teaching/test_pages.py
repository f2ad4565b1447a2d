"""The lessons' pages: their structure, formulas and hints, and the stubs that they explain."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mlclass import ex4
from mlclass._course import EXERCISES
from mlclass._course.function_parity import run_cases
from mlclass._course.registry import COURSE_SPECS, list_drivers
from mlclass._course.spec import get_reference_path
from mlclass.teaching import lessons, pages
from mlclass.teaching.driver_scripts import parse_driver
from mlclass.teaching.pages import BlockKind, read_page
from mlclass.teaching.stubs import collect_imports, format_stub, get_homework_specs

HOMEWORK = [spec for exercise in EXERCISES for spec in get_homework_specs(exercise)]
OCTAVE_BLOCK = re.compile(r"^```matlab\n(.*?)^```", re.DOTALL | re.MULTILINE)
FORMULA = re.compile(r"^\$\$\n.+\n\$\$$|(?<![^\s(])\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\w)", re.M)


def list_contents(exercise, kind):
    return [block.content for block in read_page(exercise).split_blocks() if block.kind == kind]


@pytest.mark.parametrize("exercise", EXERCISES)
def test_page_has_a_section_for_each_function_and_one_slider(exercise):
    page, specs = read_page(exercise), get_homework_specs(exercise)
    headings = re.findall(r"^## `(\w+)`$", page.text, re.MULTILINE)
    assert headings == list_contents(exercise, BlockKind.STUB)
    assert sorted(headings) == sorted(spec.name for spec in specs)
    for name in headings:
        hints = re.findall(r"<summary>Hint \d: the (\w+)</summary>\n\n", page.find_section(name))
        assert hints == ["idea", "shapes", "Octave"]
    assert len(list_contents(exercise, BlockKind.EXAMPLE)) == len(specs)
    assert len(list_contents(exercise, BlockKind.SLIDER)) == 1

    titles = (step.title for name in list_drivers([exercise]) for step in parse_driver(name).steps)
    assert [
        title for title in list_contents(exercise, BlockKind.STEPS) if title not in titles
    ] == []


@pytest.mark.parametrize("exercise", EXERCISES)
def test_markdown_parsing_leaves_formulas_unchanged(exercise):
    """GitHub finds formulas after it has applied Markdown's escapes and emphasis to them."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", read_page(exercise).text, flags=re.DOTALL)
    html = MarkdownIt("gfm-like", {"linkify": False}).render(prose)
    formulas = FORMULA.findall(prose)
    assert formulas
    assert [text for text in formulas if html.count(text) != prose.count(text)] == []
    assert "$" not in FORMULA.sub("", prose)


@pytest.mark.parametrize("exercise", EXERCISES)
def test_readme_has_the_text_and_diagrams_and_no_manual_links(exercise):
    readme = lessons.render_readme(exercise)
    assert all(text in readme for text in list_contents(exercise, BlockKind.PROSE))
    assert len(pages.read_images(readme)) == readme.count("![") >= 2
    assert not any(text in readme for text in ("<img", ".md)", "<!--", "create_slider"))


def test_readme_examples_run_in_the_directory(mlclass, monkeypatch, capsys):
    mlclass("start", "ex4", ".")
    readme = Path("README.md").read_text("utf-8")
    assert all(Path(path).read_bytes() == png for path, png in pages.read_images(readme).items())
    [code] = re.findall(r"```python\n([^`]*nnCostFunction[^`]*)```", readme)
    monkeypatch.setitem(sys.modules, "nnCostFunction", ex4)
    exec(code, {})
    assert capsys.readouterr().out.strip() == code.partition("# prints: ")[2].strip()


@pytest.mark.parametrize("spec", HOMEWORK, ids=lambda spec: spec.key)
def test_stub_has_the_parameters_of_the_octave_hint_and_imports_its_callees(spec):
    [octave_source] = OCTAVE_BLOCK.findall(read_page(spec.exercise).find_section(spec.name))
    header = rf"{spec.name}\(([^)]*)\)"
    expected = re.findall(r"\w+", re.search(header, octave_source)[1].replace("lambda", "lambda_"))
    assert re.search(header, format_stub(spec))[1] == ", ".join(expected)

    imported_names = {name for _, name in collect_imports(spec)}
    course_names = {other.name for other in COURSE_SPECS} - {spec.name}
    assert course_names.intersection(re.findall(r"\w+", octave_source)) <= imported_names
    assert not imported_names & {"log_sigmoids", "partial"}


@pytest.mark.parametrize("spec", HOMEWORK, ids=lambda spec: spec.key)
def test_octave_hint_matches_the_reference(spec, octave, tmp_path):
    [source] = OCTAVE_BLOCK.findall(read_page(spec.exercise).find_section(spec.name))
    (m_file := tmp_path / f"{spec.name}.m").write_text(source)
    path = get_reference_path(spec.exercise)
    cases = [case for case in replace(spec, case_count=20).generate_cases() if not case.edge]
    case_count = 1 + spec.case_count // 50  # the slow functions have the fewest cases
    results = run_cases(octave, spec, cases[:case_count], m_file, path)
    assert {result.failure for result in results} == {""}
