"""Resolve the imports of a clone of mlclass, or of a learner's copy of one of its exercises.

The functions in such a directory are the learner's own, so an import of an exercise must load the
learner's files, not the installed ones. `common` is a library: it is never graded.
"""

import re
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

from mlclass._core.source.reader import read_python_source
from mlclass.common.directories import is_clone

EXERCISE_MODULE = re.compile(r"mlclass\.(ex\d)((?:\.\w+)*)")
PACKAGE_MODULE = re.compile(r"(common|ex\d)(\.\w+)*")


def redirect_import(importer: Path, name: str, level: int) -> Path | str | None:
    """The `ImportRedirect` for graded code: what the file `importer` imports as `name`."""
    if level == 2 and PACKAGE_MODULE.fullmatch(name):
        return _redirect_relative_import(importer.parent.parent, name)
    match = None if level else EXERCISE_MODULE.fullmatch(name)
    if not match or not (own_exercise := _identify_copy(importer.parent)):
        return None
    exercise, submodule = match.groups()
    directory = importer.parent if exercise == own_exercise else importer.parent.parent / exercise
    if _identify_copy(directory) != exercise:
        return None
    if not submodule:
        return directory.resolve()
    file = directory.joinpath(*submodule[1:].split(".")).with_suffix(".py").resolve()
    return file if file.is_file() and file != importer else None


def _identify_copy(directory: Path) -> str | None:
    """Return the exercise of which `directory` is a copy, as the imports of its package show."""
    try:
        text = read_python_source(directory / "__init__.py")
    except OSError, ValueError:
        return None
    match = re.search(r"^from mlclass\.(ex\d)\.\w+ import", text, re.MULTILINE)
    return match[1] if match else None


def _redirect_relative_import(root: Path, name: str) -> str | None:
    """Resolve `from ..name import`, as version 0.2 wrote it in the exercises under `root`."""
    package = name.partition(".")[0]
    if package == "common" and is_clone(root):
        # The clone's own: its internal modules differ from those of the installed version.
        return f"{_register_package(root)}.{name}"
    path = root.joinpath(*name.split("."))
    return None if path.is_dir() or path.with_suffix(".py").is_file() else f"mlclass.{name}"


def _register_package(root: Path) -> str:
    """Make the directory `root` importable as a package, and return that package's name."""
    name = f"_mlclass_clone_{abs(hash(root))}"
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(root)]
        sys.modules[name] = module_from_spec(spec)
    return name
