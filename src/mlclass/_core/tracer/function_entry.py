"""Give an Octave function file the arguments with which the port calls its own version."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.execution.imports import find_imported_modules
from mlclass._core.source.octave_parser import FunctionHeader, parse_octave_file
from mlclass._core.source.python import parse_python_file
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.source.statements import compute_dice_similarity, normalise_name
from mlclass._core.tracer.entry_call import EntryCall
from mlclass._core.tracer.python_runner import PythonRequest

MIN_PARAMETER_SIMILARITY = 0.6  # a Dice coefficient: most of the names are the same


class MissingArgumentsError(ValueError):
    """The function in `m_file` needs `parameters`, for which the port supplies no values."""

    def __init__(self, m_file: Path, parameters: list[str], py_file: Path, is_called: bool) -> None:
        self.parameters = parameters
        cause = (
            f"The call in {py_file.name} passes no array, string, list or dict for them."
            if is_called
            else f"They come from a call of {m_file.stem}() in {py_file.name}, which has none. "
            f"Add one, or name the port's function with --name {m_file.stem}=FUNCTION."
        )
        super().__init__(
            f"{m_file.name} is a function, and lacks the arguments {', '.join(parameters)}. {cause}"
        )


def find_entry_header(m_file: Path) -> FunctionHeader | None:
    """Return the signature of the function that `m_file` defines, or None if it is a script."""
    program = parse_octave_file(m_file)
    return program.functions[0] if program.functions and not program.is_script else None


def prepare_request(
    m_file: Path, request: PythonRequest, names: Mapping[str, str] = frozendict()
) -> PythonRequest:
    """Return `request`, set to capture the call of the port of the function in `m_file`, if any.

    `names` maps Octave's names to Python's.
    """
    header = find_entry_header(m_file)
    if not (header and header.parameters):
        return request
    functions = [names.get(name, name) for name in (m_file.stem, header.name)]
    return replace(request, entry_functions=functions + _find_renamed(header, functions, request))


def _find_renamed(header: FunctionHeader, names: list[str], request: PythonRequest) -> list[str]:
    """Return the port's function with the parameters of `header`, if it uses none of `names`."""
    source = parse_python_file(request.script)
    statements = list(build_python_table(source).values())
    used_names = {normalise_name(name.lstrip(".")) for s in statements for name in s.reads}
    if not used_names.isdisjoint(map(normalise_name, names)):
        return []
    for module in find_imported_modules(source):
        if (file := request.script.with_name(f"{module}.py")).is_file():
            headers = (
                s
                for s in build_python_table(parse_python_file(file)).values()
                if s.is_function_header
            )
            statements += [s for s in headers if normalise_name(s.reads[0]) in used_names]
    expected = set(map(normalise_name, header.parameters))
    similarities = {
        s: compute_dice_similarity(expected, set(map(normalise_name, s.parameters)))
        for s in statements
        if s.is_function_header
    }
    threshold = max([MIN_PARAMETER_SIMILARITY, *similarities.values()])
    return [s.reads[0] for s, similarity in similarities.items() if similarity >= threshold]


def bind_arguments(header: FunctionHeader, call: EntryCall) -> list[Any]:
    """Return the leading arguments for `header` that `call` supplies: by name, else by position."""
    by_name = {normalise_name(name): value for name, value in call.arguments.items()}
    parameters = list(map(normalise_name, header.parameters))
    arguments = list(call.arguments.values())
    if all(parameter in by_name for parameter in parameters):
        arguments = [by_name[parameter] for parameter in parameters]
    elif parameters[-1] != "varargin":
        arguments = arguments[: len(parameters)]
    arguments = arguments[: next((k for k, value in enumerate(arguments) if value is None), None)]
    return _promote_integers(arguments)


def _promote_integers(arguments: list[Any]) -> list[Any]:
    """Return `arguments` with integer arrays as doubles, if one is a floating-point array.

    NumPy's arithmetic promotes them, and Octave's would round. loadmat gives labels as uint8.
    """
    kinds = [a.dtype.kind if isinstance(a, np.ndarray) and a.size > 1 else "O" for a in arguments]
    pairs = zip(arguments, kinds, strict=True)
    return [a.astype(float) if kind in "iu" and "f" in kinds else a for a, kind in pairs]
