"""Inject single-token faults into source code."""

import ast
import re
import warnings
from collections.abc import Iterator

from mlclass._core.mutations.confusions import get_confusable_tokens
from mlclass._core.source.edit import Edit, replace_span
from mlclass._core.source.lexer import Language, tokenize

_OCTAVE_NON_COMPUTING_LINE = re.compile(r"\s*(end;?\s*$|f?printf|disp|error|warning|colormap|axis)")


def generate_mutants(text: str, language: Language) -> Iterator[Edit]:
    """Yield one mutation for each operator, number and function in the computations of `text`.

    Python that would no longer compile is omitted, since any test would detect it.
    """
    is_octave = language is Language.OCTAVE
    skipped_lines = _find_octave_skipped_lines(text) if is_octave else _find_skipped_lines(text)
    for token in tokenize(text, language):
        if text.startswith("*,", token.start):  # the keyword-only marker of a signature
            continue
        for new_text in get_confusable_tokens(token, language)[:1]:
            edit = replace_span(str(token.kind), token.start, token.end, new_text)
            if edit.get_first_line(text) in skipped_lines:
                continue
            if is_octave or is_valid_python(edit.apply(text)):
                yield edit


def is_valid_python(text: str) -> bool:
    """Return whether `text` compiles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec")
    except SyntaxError:
        return False
    return True


def _find_octave_skipped_lines(text: str) -> set[int]:
    lines = enumerate(text.split("\n"), 1)
    return {number for number, line in lines if _OCTAVE_NON_COMPUTING_LINE.match(line)}


def _find_skipped_lines(text: str) -> set[int]:
    """Return the lines of the imports, messages and printing in the Python `text`."""
    lines: set[int] = set()
    for node in ast.walk(ast.parse(text)):
        match node:
            case (
                ast.Import()
                | ast.ImportFrom()
                | ast.Raise()
                | ast.FunctionDef(name="__str__")
                | ast.Call(func=ast.Name(id="print") | ast.Attribute(attr="warn"))
            ):
                lines.update(range(node.lineno, (node.end_lineno or 0) + 1))
    return lines
