"""The search for Octave. The executables here are empty files, since the search runs nothing."""

import os
import sys
import tomllib
from pathlib import Path

import pytest

from mlclass._core.octave import Octave, OctaveMissing, find_octave, locate

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the empty executables need POSIX")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("OCTAVE_EXECUTABLE", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    under_tmp = {
        platform: [(f"{tmp_path}/{root.replace(':', '')}", pattern) for root, pattern in locations]
        for platform, locations in locate.INSTALL_DIRECTORIES.items()
    }
    monkeypatch.setattr(locate, "INSTALL_DIRECTORIES", under_tmp)


def create_executable(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return str(path)


def test_search_order(tmp_path, monkeypatch):
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    for directory in [".octave/bin", "conda/bin", ".venv/bin", "bin"]:
        for name in ("octave", "octave-cli"):
            program = create_executable(tmp_path / directory / name)
            assert find_octave().command == [program]
    chosen = create_executable(tmp_path / "My Octave's" / "octave-cli")
    for setting in (chosen, create_executable(tmp_path / "My Octave's" / "octave"), f'"{chosen}"'):
        monkeypatch.setenv("OCTAVE_EXECUTABLE", setting)
        assert find_octave().command == [chosen]


def test_conda_octave_gets_octave_home(tmp_path):
    program = create_executable(tmp_path / ".octave/bin/octave-cli")
    create_executable(tmp_path / ".octave/conda-meta/octave-10.3.0-0.json")
    assert find_octave().command == ["env", f"OCTAVE_HOME={tmp_path / '.octave'}", program]


@pytest.mark.parametrize(
    ("platform", "directory"),
    [
        ("darwin", "Applications/Octave-{}.app/Contents/Resources/usr/bin"),
        ("win32", "C/Octave/Octave-{}/mingw64/bin"),
    ],
)
def test_the_newest_version_in_the_install_directories_is_used(
    tmp_path, monkeypatch, platform, directory
):
    create_executable(tmp_path / directory.format("9.4.0") / "octave-cli")
    newest = create_executable(tmp_path / directory.format("10.1.0") / "octave-cli")
    monkeypatch.setitem(
        locate.INSTALL_DIRECTORIES, sys.platform, locate.INSTALL_DIRECTORIES[platform]
    )
    assert find_octave().command == [newest]


@pytest.mark.parametrize("setting", ["/no/such/octave", "it's", " ", "."])
def test_an_invalid_setting_is_an_error(tmp_path, monkeypatch, setting):
    create_executable(tmp_path / "bin/octave-cli")
    monkeypatch.setenv("OCTAVE_EXECUTABLE", setting)
    with pytest.raises(OctaveMissing, match=r"OCTAVE_EXECUTABLE is .* not a program"):
        find_octave()


def test_missing_octave_gives_the_install_command():
    with (
        Octave() as octave,
        pytest.raises(OctaveMissing, match=locate.INSTALL_COMMANDS[sys.platform]),
    ):
        _ = octave.version


def test_windows_is_given_its_own_advice_and_path(tmp_path, monkeypatch):
    root = tmp_path / "Octave-10.1.0"
    installation = locate.Installation((create_executable(root / "mingw64/bin/octave-cli"),))
    create_executable(root / "usr/bin/cp")
    monkeypatch.setattr(sys, "platform", "win32")
    directories = [root / "mingw64/bin", root / "usr/bin", tmp_path / "bin"]
    assert installation.build_environment()["PATH"] == os.pathsep.join(map(str, directories))
    assert "winget" in locate._format_install_advice()
    assert "conda" not in locate._format_install_advice()


def test_only_the_pinned_oct2py_version_is_accepted(monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert f"oct2py=={locate.OCT2PY_VERSION}" in project["dependencies"]
    monkeypatch.setattr(locate.metadata, "version", lambda _: "6.2.0")
    with pytest.raises(OctaveMissing, match=r"this Python has 6\.2\.0"):
        locate.require_oct2py()
