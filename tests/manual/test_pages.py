"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from mlclass._course import EXERCISES
from mlclass.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def name(page):
    return page.name


def with_examples():
    for page in PAGES:
        if code := "".join(blocks(page, "python")):
            yield pytest.param(page, marks=[pytest.mark.octave] * ("mlclass.parity" in code))


@pytest.mark.parametrize("page", list(with_examples()), ids=name)
def test_python_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys, pyplot):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    if page.stem in EXERCISES:  # a lesson's examples call the functions that its reader has written
        imports = f"from mlclass.common import *; from mlclass.{page.stem} import *"
        exec(f"import numpy as np; {imports}", names)
    for i, block in enumerate(blocks(page, "python")):
        file = tmp_path / f"block{i}.py"  # on disk, for examples that read their own source
        file.write_text(block, encoding="utf-8")
        exec(compile(block, file, "exec"), names)
        output = capsys.readouterr().out
        for expected in re.findall(r"# prints: (.*)", block):
            assert expected in output


def test_commands_in_the_manual_exist_with_those_options():
    lines = [line for page in PAGES for b in blocks(page, "sh") for line in b.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("mlclass ")]
    assert commands
    for _, command, *words in commands:
        known = {o for p in main.get_command(click.Context(main), command).params for o in p.opts}
        assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`.*?`", "", text(page), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text(file).lower())
            assert anchor in [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text(PAGES[0])] == []


def test_the_readme_shows_a_real_check_message(mlclass, tmp_path, monkeypatch):
    monkeypatch.setattr("mlclass.cli.terminal.out._width", 100)
    (tmp_path / "my_ex2").mkdir()
    (tmp_path / "my_ex2/reg.py").write_text(
        "import numpy as np\n\n\n"
        "def cost_reg(theta, X, y, lam):\n"
        "    m, h = len(y), 1 / (1 + np.exp(-X @ theta))\n"
        "    J = -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))\n"
        "    grad = X.T @ (h - y) / m\n"
        "    grad += lam / m * theta\n"
        "    return J + lam / (2 * m) * theta[1:] @ theta[1:], grad\n"
    )
    [shown] = blocks(PAGES[0], "console")
    assert shown.partition("\n")[2] in mlclass("check", "my_ex2").output


def test_the_learners_walk_through_shows_real_output(mlclass, monkeypatch):
    monkeypatch.setattr("mlclass.cli.terminal.out._width", 100)
    page, stub = ROOT / "docs/learning.md", Path("my_ex2/sigmoid.py")
    mlclass(*blocks(page, "sh")[0].split()[1:])
    attempt = blocks(page, "py")[0].strip()
    source = stub.read_text("utf-8").replace('raise NotImplementedError("sigmoid")', attempt)
    for transcript in blocks(page, "console"):
        stub.write_text(source, "utf-8")
        command, _, expected = transcript.partition("\n")
        _, program, *arguments = command.split()
        if program == "python":
            output = subprocess.check_output([sys.executable, *arguments], encoding="utf-8")
        else:
            output = mlclass(*arguments).output
        assert all(excerpt in output for excerpt in expected.split("...\n"))
        source = source.replace("exp(z)", "exp(-z)")
