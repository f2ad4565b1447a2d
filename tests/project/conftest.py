import re
import textwrap

import pytest

from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.settings import read_settings
from mlclass.parity.project.verdicts import ProjectChecker


@pytest.fixture(scope="session")
def write_files():
    def write(directory, text):
        """Write each section of `text`, which begins with a line such as "== main.m"."""
        _, *parts = re.split(r"(?m)^== (.*)\n", textwrap.dedent(text))
        for name, contents in zip(parts[::2], parts[1::2], strict=True):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(contents)
        return directory

    return write


@pytest.fixture(scope="module")
def open_checker(write_files, tmp_path_factory):
    contexts = []

    def open_project(text):
        directory = write_files(tmp_path_factory.mktemp("project"), text)
        contexts.append(ProjectContext(read_settings(directory / "pyproject.toml")))
        return ProjectChecker(contexts[-1])

    yield open_project
    for context in contexts:
        context.close()
