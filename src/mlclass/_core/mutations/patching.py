"""Replace the code of loaded functions in place, so that every reference to them sees it."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType


def find_loaded_functions(files: Collection[str]) -> list[FunctionType]:
    """Return every live function whose code was compiled from one of `files`."""
    functions = (value for value in gc.get_objects() if type(value) is FunctionType)
    return [function for function in functions if function.__code__.co_filename in files]


@contextmanager
def patch_functions(functions: list[FunctionType], *edited_modules: CodeType) -> Iterator[None]:
    """Give each of `functions` its counterpart's code from `edited_modules`, and then restore it.

    A counterpart has the same file, first line, name and closure variables.
    """
    edited = {_get_key(code): code for module in edited_modules for code in _walk_code(module)}
    originals = {f: f.__code__ for f in functions if _get_key(f.__code__) in edited}
    try:
        for function, code in originals.items():
            function.__code__ = edited[_get_key(code)]
        yield
    finally:
        for function, code in originals.items():
            function.__code__ = code


def _get_key(code: CodeType) -> tuple[str, int, str, tuple[str, ...]]:
    return code.co_filename, code.co_firstlineno, code.co_name, code.co_freevars


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    """Yield the code objects nested in `code`, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _walk_code(constant)
