"""The settings of a project, and their table in pyproject.toml. It imports no library."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
lazy import difflib

TABLE_FILE = "pyproject.toml"


@dataclass(frozen=True)
class FunctionSettings:
    """What the port of a function declares. docs/parity-in-ci.md describes each field."""

    rtol: float | None = None
    atol: float = 0.0
    allow_ill_conditioned: bool = False
    vectors: str = "1d"
    integers: str = "int"
    structs: str = "dict"
    nout: int | None = None
    indices: tuple[str, ...] = ()
    up_to_sign: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProjectSettings:
    """The keys of `[tool.mlclass]`, with absolute paths. `defaults` apply to other `functions`."""

    drivers: tuple[Path, ...] = ()
    port: Path | None = None
    path: tuple[Path, ...] = ()
    replies: tuple[str, ...] = ()
    names: Mapping[str, str] = frozendict()
    exclude: tuple[str, ...] = ()
    python: str | None = None
    seconds: float = 120.0
    strict: bool = False
    defaults: FunctionSettings = FunctionSettings()
    functions: Mapping[str, FunctionSettings] = frozendict()


type Rule = tuple[Callable[[Any], bool], str]  # a test of a value, and what it requires


def _build_choice_rule(*choices: str) -> Rule:
    return choices.__contains__, " or ".join(f'"{choice}"' for choice in choices)


def _has_items(value: Any, container: type, item_type: type) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, container) and all(isinstance(item, item_type) for item in items)


STRING: Rule = (lambda value: isinstance(value, str), "a string")
STRINGS: Rule = (lambda value: _has_items(value, list, str), "a list of strings")
BOOLEAN: Rule = (lambda value: isinstance(value, bool), "true or false")
TOLERANCE: Rule = (lambda x: type(x) in (int, float) and 0 <= x < math.inf, "a number, at least 0")
SHARED_RULES = frozendict(
    rtol=TOLERANCE,
    atol=TOLERANCE,
    allow_ill_conditioned=BOOLEAN,
    vectors=_build_choice_rule("1d", "2d"),
    integers=_build_choice_rule("int", "float"),
    structs=_build_choice_rule("dict", "namespace"),
)
FUNCTION_RULES = SHARED_RULES | {
    "nout": (lambda value: type(value) is int and value >= 0, "an integer, at least 0"),
    "indices": STRINGS,
    "up_to_sign": STRINGS,
}
PROJECT_RULES = SHARED_RULES | {
    **dict.fromkeys(["drivers", "path", "replies", "exclude"], STRINGS),
    **dict.fromkeys(["port", "python"], STRING),
    "strict": BOOLEAN,
    "seconds": (lambda x: type(x) in (int, float) and 0 < x < math.inf, "a positive number"),
    "names": (lambda value: _has_items(value, dict, str), "a table of strings"),
    "functions": (lambda value: _has_items(value, dict, dict), "a table of tables"),
}


def find_table_file(directory: Path) -> Path | None:
    """Return the nearest pyproject.toml at or above `directory`."""
    files = (parent / TABLE_FILE for parent in (directory, *directory.parents))
    return next(filter(Path.is_file, files), None)


def read_settings(file: Path) -> ProjectSettings | None:
    """Return the settings in `file`, or None if it has no `[tool.mlclass]`.

    Raises ValueError, naming the key, if the table is invalid.
    """
    contents = file.read_bytes()
    if b"mlclass" not in contents:  # then another tool reports any error in the file
        return None
    try:
        table = tomllib.loads(contents.decode("utf-8-sig")).get("tool", {}).get("mlclass")
    except ValueError as error:
        raise ValueError(f"{file} is not valid TOML: {error}") from None
    if table is None:
        return None
    values = _validate_table(table, PROJECT_RULES, f"[tool.mlclass] in {file}")
    defaults = FunctionSettings(**{key: values.pop(key) for key in SHARED_RULES if key in values})
    values["functions"] = {
        name: replace(
            defaults,
            **_validate_table(keys, FUNCTION_RULES, f"[tool.mlclass.functions.{name}] in {file}"),
        )
        for name, keys in values.get("functions", {}).items()
    }
    root = file.parent.resolve()
    for key in "drivers", "path":
        values[key] = tuple((root / entry).resolve() for entry in values.get(key, ()))
    if "port" in values:
        values["port"] = (root / values["port"]).resolve()
    if len(Path(values.get("python", "")).parts) > 1:  # otherwise it is a command on the PATH
        values["python"] = str(root / values["python"])
    return ProjectSettings(**values, defaults=defaults)


def _validate_table(table: Any, rules: Mapping[str, Rule], label: str) -> dict[str, Any]:
    """Return `table`, with tuples for lists, if it follows `rules`. `label` names it in errors."""
    if not isinstance(table, dict):
        raise ValueError(f"{label} must be a table, not {table!r}")
    for key, value in table.items():
        if key not in rules:
            similar = difflib.get_close_matches(key, rules, 1)
            advice = f"Did you mean {similar[0]}?" if similar else f"It takes {', '.join(rules)}."
            raise ValueError(f"{label} has the unknown key {key!r}. {advice}")
        is_valid, requirement = rules[key]
        if not is_valid(value):
            raise ValueError(f"{key} of {label} must be {requirement}, not {value!r}")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
