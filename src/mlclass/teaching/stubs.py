"""Generate each homework function's stub from the reference: signature, docstring and imports."""

import inspect
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from mlclass._course import EXERCISES
from mlclass._course.registry import COURSE_SPECS, SPECS_BY_KEY
from mlclass._course.spec import FunctionSpec
from mlclass.teaching.pages import read_page
from mlclass.teaching.sources import find_body_names, parse_definition

type Import = tuple[str, str]  # a module and a name in it, or "" and what follows `import`


def get_homework_specs(exercise: str) -> list[FunctionSpec]:
    """Return the specs of the functions that a learner writes in `exercise`."""
    return [
        spec for spec in COURSE_SPECS if spec.exercise == exercise and spec.origin == "homework"
    ]


def list_extra_parameters(spec: FunctionSpec) -> list[str]:
    """Return the parameters that `spec` has and the course's function lacks: the keyword-only."""
    return inspect.getfullargspec(inspect.unwrap(spec.function)).kwonlyargs


def format_stub(spec: FunctionSpec) -> str:
    """Return a function with the course's parameters of `spec` that raises NotImplementedError."""
    reference = inspect.unwrap(spec.function)
    paragraphs = (inspect.getdoc(reference) or spec.name).split("\n\n")
    description = "\n\n".join(
        text for text in paragraphs if not text.startswith("Beyond the course")
    )
    for name in list_extra_parameters(spec):
        description = description.replace(f"If {name} is None, use", f"{name} is")
    body = [
        f'"""{description}\n"""',
        f"# Replace the next line with your code, ending in: {format_return_statement(spec)}",
        f'raise NotImplementedError("{spec.name}")',
    ]
    header = f"def {spec.name}({', '.join(inspect.getfullargspec(reference).args)}):\n"
    return header + textwrap.indent("\n".join(body), "    ")


def format_return_statement(spec: FunctionSpec) -> str:
    """Return the statement that ends a solution of `spec`."""
    return f"return {', '.join(spec.outputs)}"


def collect_imports(spec: FunctionSpec) -> set[Import]:
    """Return the imports of the stub of `spec`: NumPy, and what its lesson section mentions.

    A function without a section gets every import that a solution may need.
    """
    imports = collect_solution_imports(spec)
    if (section := read_page(spec.exercise).find_section(spec.name)) is not None:
        mentioned_names = re.findall(r"`(\w+)[`(.]", section)
        imports = {(module, name) for module, name in imports if name in mentioned_names}
    return imports | {("", "numpy as np")}


def collect_solution_imports(spec: FunctionSpec) -> set[Import]:
    """Return the imports that the reference body of `spec` and its usual callees need."""
    reference = inspect.unwrap(spec.function)
    values = find_used_globals(reference) | {
        SPECS_BY_KEY[key].name: SPECS_BY_KEY[key].function for key in spec.dependencies
    }
    homework_names = {homework.name for homework in get_homework_specs(spec.exercise)}
    return {
        (name, name) if name in homework_names else find_import(name, value, reference.__module__)
        for name, value in values.items()
        if name != spec.name
    }


def find_used_globals(function: Any) -> dict[str, Any]:
    """Return the value of each global variable that the body of `function` reads, by name."""
    names = find_body_names(parse_definition(function))
    names -= {*function.__code__.co_varnames, *function.__code__.co_cellvars}
    return {name: function.__globals__[name] for name in names & function.__globals__.keys()}


def find_import(name: str, value: Any, module: str) -> Import:
    """Return the import that binds `name` to `value`, which is a global variable of `module`."""
    if inspect.ismodule(value):
        return "", name if name == value.__name__ else f"{value.__name__} as {name}"
    return find_exporting_module(name, value, module), name


def find_exporting_module(name: str, value: Any, module: str) -> str:
    """Return the first public package that exports `value` as `name`, or else its module."""
    for package in (import_module(f"mlclass.{package}") for package in ("common", *EXERCISES)):
        if getattr(package, name, None) is value:
            return package.__name__
    defined_in = getattr(value, "__module__", None) or module
    return defined_in if getattr(sys.modules[defined_in], name, None) is value else module


def format_imports(imports: Iterable[Import]) -> str:
    """Return the statements for `imports`: the libraries, then the learner's own files."""
    modules = defaultdict(list)
    for module, name in sorted(imports):
        modules[module].append(name)
    library_imports = [f"import {name}" for name in modules.pop("", [])]
    local_imports: list[str] = []
    for module, names in modules.items():
        line = f"from {module} import {', '.join(names)}"
        if len(line) > 100:
            line = "\n    ".join([f"from {module} import (", *(f"{n}," for n in names)]) + "\n)"
        (local_imports if names == [module] else library_imports).append(line)
    return "\n\n".join("\n".join(group) for group in (library_imports, local_imports) if group)
