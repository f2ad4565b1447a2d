"""Find where a user's Octave driver sets a hyperparameter that the Python driver does not use."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.source.lexer import TokenKind, get_line_number, parse_number
from mlclass._core.source.octave_parser import parse_octave_file

# Those that the course invites the learner to change
HYPERPARAMETERS = {"alpha", "num_iters", "lambda", "p", "C"}


class Setting(NamedTuple):
    """The statement `name = value` in a .m script."""

    name: str
    value: float
    location: SourceLocation


def find_custom_settings(m_file: Path, python_file: Path) -> Iterator[Setting]:
    """Yield each hyperparameter that `m_file` sets to a number that `python_file` does not."""
    expected = _read_python_settings(python_file)
    program = parse_octave_file(m_file)
    for statement in program.statements:
        match [token for token in statement.tokens if token.text not in ";,"]:
            case [name, equals, number] if equals.text == "=" and number.kind is TokenKind.NUMBER:
                value = parse_number(number.text)
                if name.text in expected and value not in expected[name.text]:
                    line = get_line_number(program.text, statement.start)
                    yield Setting(name.text, value, SourceLocation(m_file, line))


def _read_python_settings(file: Path) -> dict[str, set[object]]:
    """Return the constants that `file` assigns to each hyperparameter, or loops it over."""
    settings: dict[str, set[object]] = defaultdict(set)
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant(value)):
                settings[name.rstrip("_")].add(value)
            case ast.For(ast.Name(name), ast.Tuple(entries)):
                settings[name.rstrip("_")].update(
                    getattr(entry, "value", None) for entry in entries
                )
    return {name: settings[name] for name in HYPERPARAMETERS & settings.keys()}
