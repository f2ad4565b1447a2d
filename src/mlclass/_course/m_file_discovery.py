"""Find the course's .m files in a user's directory, in any of the course's layouts."""

import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mlclass._core.source.octave_parser import parse_octave_file
from mlclass._course import EXERCISES
from mlclass._course.registry import COURSE_SPECS
from mlclass._course.spec import FunctionSpec
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common.directories import list_files

# Matches ex2, mlclass-ex2-005, machine-learning-ex2 and Exercise 2, but not index2 or ex20.
EXERCISE_NAME = re.compile(r"(?<![a-z])ex(?:ercise)?[-_ ]*0?(\d)(?!\d)", re.IGNORECASE)


class MFile(NamedTuple):
    """A user's implementation of the course function `spec`."""

    spec: FunctionSpec
    file: Path
    path: list[Path]  # the load path after the file's own directory
    replacements: tuple[Path, ...] = ()  # reference files to call in place of the user's


def find_m_files(directory: str | Path) -> list[MFile]:
    """Return the .m files under `directory` that implement course functions, in registry order."""
    root = Path(directory)
    files = [file for file in list_files(root) if file.suffix == ".m"]
    stems: dict[Path, set[str]] = defaultdict(set)
    for file in files:
        stems[file.parent].add(file.stem)
    exercises = {parent: _infer_exercise(parent, root, stems[parent]) for parent in stems}

    m_files = []
    for spec in COURSE_SPECS:
        named = (file for file in files if file.stem == spec.name)
        candidates = [file for file in named if _implements(file, spec, exercises[file.parent])]
        in_exercise = [file for file in candidates if exercises[file.parent] == spec.exercise]
        for file in in_exercise or candidates[:1]:
            load_path = _build_load_path(exercises[file.parent] or spec.exercise, exercises)
            m_files.append(MFile(spec, file, load_path))
    return m_files


def list_m_files(directories: Iterable[Path]) -> list[Path]:
    """Return the .m files in `directories`, in Octave's lookup order."""
    return [file for directory in directories for file in directory.glob("*.m")]


def find_transitive_callees(file: Path, visible_files: list[Path]) -> list[Path]:
    """Return the `visible_files` that `file` names, directly or indirectly, breadth first.

    A name in a string counts, as in `feval("f")`. Of two files with one name, the first is used.
    """
    files_by_name = {visible.stem: visible for visible in reversed(visible_files)}
    queue = [file]
    for caller in queue:  # grows
        names = {token.text.strip("'\"") for token in parse_octave_file(caller).tokens}
        callees = (files_by_name[name] for name in sorted(names & files_by_name.keys()))
        queue += [
            callee for callee in callees if callee not in queue and callee.stem != caller.stem
        ]
    return queue[1:]


def _build_load_path(exercise: str, exercises: dict[Path, str | None]) -> list[Path]:
    """Return the directories of earlier exercises, latest first, then those named common.

    `exercises` has each directory's exercise. The reference's common/ comes last, for fmincg.
    """
    earlier_names = [name for name in reversed(EXERCISES) if name < exercise]
    earlier = [path for name in earlier_names for path in exercises if exercises[path] == name]
    common = [path for path in exercises if path.name == "common"]
    return [*earlier, *common, REFERENCE_DIRECTORY / "common"]


def _infer_exercise(directory: Path, root: Path, stems: set[str]) -> str | None:
    """Return the exercise of `directory`, from its path or else from its files' `stems`."""
    for part in reversed((root.resolve().name, *directory.relative_to(root).parts)):
        if match := EXERCISE_NAME.search(part):
            return f"ex{match[1]}"
    # A function is no evidence if a later exercise includes a copy, or two exercises use its name.
    specs = [spec for spec in COURSE_SPECS if spec.name in stems]
    copied_keys = {
        key for spec in specs for key in spec.dependencies if not key.startswith(spec.exercise)
    }
    name_counts = Counter(spec.name for spec in specs)
    exercises = {
        spec.exercise
        for spec in specs
        if spec.points and name_counts[spec.name] == 1 and spec.key not in copied_keys
    }
    return exercises.pop() if len(exercises) == 1 else None


def _implements(file: Path, spec: FunctionSpec, exercise: str | None) -> bool:
    """Return whether `file`, in `exercise`, is `spec` rather than another function of its name."""
    if exercise is not None and exercise not in EXERCISES:
        return False
    specs = [other for other in COURSE_SPECS if other.name == spec.name]
    if len(specs) > 1 and (headers := parse_octave_file(file).functions):
        parameter_count = len(headers[0].parameters)
        specs = [other for other in specs if _count_required(other) == parameter_count] or specs
    return spec is next((other for other in specs if other.exercise == exercise), specs[0])


def _count_required(spec: FunctionSpec) -> int:
    """Return the number of parameters of `spec` that have no default."""
    parameters = inspect.signature(spec.function).parameters.values()
    return sum(parameter.default is parameter.empty for parameter in parameters)
