"""Time `check` and `compare` in CPU time, beside a process that only imports NumPy."""

import ast
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mlclass._benchmark.implementations import MLCLASS, NUMPY_IMPORT
from mlclass._benchmark.processes import run_process
from mlclass._benchmark.timing import Timing
from mlclass._course import EXERCISES
from mlclass._course.registry import COURSE_SPECS, DRIVERS
from mlclass._course.spec import FunctionSpec
from mlclass.common.threads import CPU_COUNT

MLCLASS_COMMAND = (sys.executable, "-m", "mlclass.cli")
NUMPY_IMPORT_RUNS = 8  # averaged, because the CPU clock of child processes ticks every 10 ms

COST_FUNCTION = """\
import numpy as np


def computeCost(X, y, theta):
    return np.sum((X @ theta - y) ** 2) / (2 * len(y))
"""
PYTHON_SCRIPT = """\
import numpy as np
X = np.array([[1.0, 1], [1, 2], [1, 3]])
y = np.array([1.0, 2, 2])
theta = np.linalg.solve(X.T @ X, X.T @ y)
J = np.sum((X @ theta - y) ** 2) / 6
print(f"{J:f}")
"""
OCTAVE_SCRIPT = """\
X = [1, 1; 1, 2; 1, 3];
y = [1; 2; 2];
theta = (X' * X) \\ (X' * y);
J = sum((X * theta - y) .^ 2) / 6;
printf("%f\\n", J);
"""


def write_function(directory: Path) -> list[str]:
    """Write one right function to `directory`, and return the arguments that check it."""
    (directory / "computeCost.py").write_text(COST_FUNCTION)
    return ["check", "computeCost.py"]


def write_pair(directory: Path) -> list[str]:
    """Write a script in each language to `directory`, and return the arguments to compare them."""
    (directory / "fit.py").write_text(PYTHON_SCRIPT)
    (directory / "fit.m").write_text(OCTAVE_SCRIPT)
    return ["compare", "fit.py", "fit.m"]


def write_solved_starters(directory: Path) -> list[str]:
    """Write every exercise's starter to `directory`, and return the arguments that check them.

    Each stub is replaced by the reference's plain body, and each driver becomes a script.
    """
    for exercise in EXERCISES:
        run_process([*MLCLASS_COMMAND, "start", exercise, exercise], directory)
        homework = [s for s in COURSE_SPECS if s.exercise == exercise and s.origin == "homework"]
        for spec in homework:
            solution = format_solution(spec, {other.name for other in homework})
            (directory / exercise / f"{spec.name}.py").write_text(solution, "utf-8")
    for name, driver in DRIVERS.items():
        file = directory / driver.exercise / f"{name}.py"
        file.write_text(convert_to_script(file.read_text("utf-8"), name), "utf-8")
    return ["check", "."]


def format_solution(spec: FunctionSpec, homework_names: set[str]) -> str:
    """Return a file with the plain body of `spec`, which imports `homework_names` from siblings."""
    function = inspect.unwrap(spec.function)
    [definition] = ast.parse(inspect.getsource(function)).body
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.decorator_list, definition.returns = spec.name, [], None
    for parameter in *definition.args.args, *definition.args.kwonlyargs:
        parameter.annotation = None
    names = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
    imports = [
        f"from {name if name in homework_names else function.__module__} import {name}"
        for name in sorted(names & function.__globals__.keys() - {"np"})
    ]
    return "\n".join(["import numpy as np", *imports, ast.unparse(definition)])


def convert_to_script(driver_source: str, name: str) -> str:
    """Return the starter's driver `name` as top-level code, since `check` runs no such driver."""
    lines = ["import mlclass.common.lesson"]
    for node in ast.parse(driver_source).body[1:-1]:  # between the docstring and the call of main
        if isinstance(node, ast.FunctionDef) and node.name == "main":
            lines.append(f"lesson = mlclass.common.lesson.Lesson({name!r}, '.', say=print)")
            steps = (step.body if isinstance(step, ast.With) else [step] for step in node.body)
            lines += [ast.unparse(statement) for step in steps for statement in step]
        elif not (isinstance(node, ast.ImportFrom) and node.module == "mlclass.teaching.practice"):
            lines.append(ast.unparse(node))
    return "\n".join(lines)


class Command(NamedTuple):
    write_input: Callable[[Path], list[str]]
    run_count: int


COMMANDS = {
    "check, one function": Command(write_function, 3),
    "compare, a five-line pair": Command(write_pair, 3),
    "check, eight exercises with scripts": Command(write_solved_starters, 1),
}


def measure_command(name: str) -> dict[str, Timing]:
    """Return the CPU times of the command `name` and of NumPy's import, in the user's environment.

    Raises OctaveError if the command fails, or finds its input wrong.
    """
    write_input, run_count = COMMANDS[name]
    with TemporaryDirectory() as temporary:
        directory = Path(temporary)
        command = [*MLCLASS_COMMAND, *write_input(directory)]
        times = [measure_cpu_seconds(command, directory, 1) for _ in range(run_count)]
        numpy_import = [sys.executable, "-c", "import numpy"]
        unit = measure_cpu_seconds(numpy_import, directory, NUMPY_IMPORT_RUNS)
    return {MLCLASS: Timing(times, CPU_COUNT), NUMPY_IMPORT: Timing([unit], CPU_COUNT)}


def measure_cpu_seconds(command: list[str], directory: Path, run_count: int) -> float:
    """Return the mean CPU time of `run_count` runs of `command` in `directory`, with children."""
    start = os.times()
    for _ in range(run_count):
        run_process(command, directory)
    end = os.times()
    user, system = (
        end.children_user - start.children_user,
        end.children_system - start.children_system,
    )
    return (user + system) / run_count
