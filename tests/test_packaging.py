"""The distribution is complete, and importing the package loads no library before it is needed."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from mlclass._course import EXERCISES

ROOT = Path(__file__).parents[1]
PACKAGED_PATHS = [
    "src/mlclass",
    "common",
    "reference_octave",
    "docs/ex[1-8].md",
    "docs/img/lessons",
]
PACKAGED_PATHS += EXERCISES
SLOW_LIBRARIES = {"matplotlib", "nltk", "oct2py", "pandas", "rich", "scipy", "sklearn"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Build the sdist, and the wheel from that, as an installer would."""
    output_directory = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", output_directory, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    [path] = output_directory.glob("*.whl")
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_wheel_files_equal_tracked_files_and_run_outside_checkout(wheel, tmp_path):
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *PACKAGED_PATHS]
    tracked = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    expected = {
        f"mlclass/{name.removeprefix('src/mlclass/')}"
        for name in tracked
        if (ROOT / name).is_file()  # not a symlink to a directory
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected

    wheel.extractall(site_directory := tmp_path / "site")
    code = (
        "import mlclass; print(mlclass.__file__)\n"
        "from mlclass.cli.main import main\n"
        "for command in 'start ex2 work', 'show sigmoid':\n"
        "    main(command.split(), standalone_mode=False)"
    )
    environment = os.environ | {"PYTHONPATH": str(site_directory)}
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True
    )
    assert output.startswith(str(site_directory))
    assert "reference_octave/ex2/sigmoid.m" in output
    assert "sigmoid" in (tmp_path / "work/README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("code", "unexpected_modules"),
    [
        ("; ".join(f"import mlclass.{name}" for name in EXERCISES), SLOW_LIBRARIES),
        ("from mlclass.cli.main import main; main(['--help'], standalone_mode=False)", {"numpy"}),
    ],
    ids=["exercises", "help"],
)
def test_slow_libraries_are_not_imported_early(code, unexpected_modules, tmp_path):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded_modules = subprocess.check_output(command, text=True, cwd=tmp_path).split()
    assert "mlclass" in loaded_modules
    assert not unexpected_modules & set(loaded_modules)
