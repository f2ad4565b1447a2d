"""Distinguish scripts from files that only define functions, without running either."""

import ast
import builtins
import re
from collections.abc import Callable, Container, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from pathlib import Path

from mlclass._core.execution.compiler import get_callee_name
from mlclass._core.execution.headless import FILE_READERS
from mlclass._core.execution.imports import find_imported_modules, is_stubbed
from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.source.python import PythonSource, parse_python_file
from mlclass.common.datasets import DATASETS
lazy from mlclass._core.source.lexer import Language, TokenKind, tokenize
lazy from mlclass._core.source.octave_parser import parse_octave_file
lazy from mlclass._core.source.reader import read_octave_source

SUPPORT_FILES = re.compile(r"setup$|conftest$|test_|__", re.IGNORECASE)
WORD = re.compile(r"[\w-]+")
# With these, a file may define a function, or load one without an absolute import.
FUNCTION_KEYWORDS = re.compile(
    r"\b(def|lambda|expit|exec\w*|runpy|importlib|__import__)\b|from\s+\."
)
READ_ERRORS = (OSError, ValueError, RecursionError, MemoryError)
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Script:
    """A script, and what its code and that of the modules beside it which it imports names."""

    file: Path
    words: frozenset[str]  # of its strings; in Octave, of all its code
    numbers: frozenset[float]  # its literals
    modules: tuple[str, ...] = ()  # the dotted names that it imports

    @property
    def is_octave(self) -> bool:
        return self.file.suffix == ".m"


def find_scripts(files: Sequence[Path]) -> list[Script]:
    """Return those of a submission's `files` that do something, and may concern the course."""
    module_names = {name for file in files for name in (file.stem, file.parent.name)} | {"mlclass"}
    summarise_module = cache(_summarise_module)  # many scripts import one module
    scripts = []
    for file in files:
        if is_submission_name(file.stem) or SUPPORT_FILES.match(file.stem):
            continue
        try:
            if file.suffix == ".m":
                if parse_octave_file(file).is_script:
                    scripts.append(_summarise_octave_script(file.resolve()))
                continue
            source = parse_python_file(file.resolve())
            if _is_python_script(source, module_names) and _may_concern_course(
                source, module_names
            ):
                scripts.append(_add_imports(_summarise_source(source), summarise_module))
        except READ_ERRORS:
            continue  # the grading of functions reports an unreadable file
    return scripts


def names_course_data(file: Path) -> bool:
    """Return whether `file` has the name of one of the course's data files, even in a comment."""
    content = file.read_bytes()
    return any(name.partition(".")[0].encode() in content for name in DATASETS)


def _may_concern_course(source: PythonSource, module_names: Set[str]) -> bool:
    """Return False if `source` names no course data, and can reach no function of the learner's."""
    if source.run_targets or FUNCTION_KEYWORDS.search(source.text):
        return True
    imported = {part for module in find_imported_modules(source) for part in module.split(".")}
    return not imported.isdisjoint(module_names) or names_course_data(source.path)


def _summarise_octave_script(file: Path) -> Script:
    tokens = list(tokenize(read_octave_source(file), Language.OCTAVE))
    words = WORD.findall(" ".join(token.text for token in tokens))
    numbers = (int(t.text) for t in tokens if t.kind is TokenKind.NUMBER and t.text.isdecimal())
    return Script(file, frozenset(words), frozenset(numbers))


def _summarise_source(source: PythonSource) -> Script:
    nodes = ast.walk(ast.Module(source.statements, []))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return Script(
        source.path,
        frozenset(WORD.findall(" ".join(item for item in constants if isinstance(item, str)))),
        frozenset(item for item in constants if isinstance(item, int | float)),
        tuple(filterfalse(is_stubbed, find_imported_modules(source))),
    )


def _summarise_module(file: Path) -> Script | None:
    with suppress(*READ_ERRORS):
        if file.is_file() and not is_submission_name(file.name):
            return _summarise_source(parse_python_file(file))
    return None


def _add_imports(script: Script, summarise_module: Callable[[Path], Script | None]) -> Script:
    """Return `script` with the contents of the modules beside it that it imports, at any depth."""
    words, numbers, modules = script.words, script.numbers, list(script.modules)
    for name in modules:  # which grows
        if module := summarise_module(script.file.with_name(f"{name}.py")):
            words, numbers = words | module.words, numbers | module.numbers
            modules += [other for other in module.modules if other not in modules]
    return Script(script.file, words, numbers, tuple(modules))


def _is_python_script(source: PythonSource, module_names: Container[str]) -> bool:
    """Return whether `source` does more than define functions and configure libraries.

    `module_names` are those of the learner's own modules, and any other module is a library.
    """
    top_level = [node for node in source.statements if not isinstance(node, DEFINITIONS)]
    library_names = set(vars(builtins))
    for statement in top_level:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                if alias.name == "Lesson":
                    return False  # a driver that `mlclass start` wrote
                module = getattr(statement, "module", None) or alias.name
                if module.partition(".")[0] not in module_names:
                    library_names.add((alias.asname or alias.name).partition(".")[0])
    calls = [node for item in top_level for node in ast.walk(item) if isinstance(node, ast.Call)]
    if len(top_level) == len(source.statements) or source.cell_starts:
        return bool(calls)
    return any(
        FILE_READERS.fullmatch(get_callee_name(call))
        or WORD.findall(ast.unparse(call.func))[0] not in library_names
        for call in calls
    )
