"""Add a verified patch to a result."""

import re
from dataclasses import replace

from mlclass._core.comparison.idioms import get_idiom, load_idiom_table
from mlclass._core.comparison.templates import split_tokens
from mlclass._core.source.edit import Edit
from mlclass._core.source.lexer import Language
from mlclass._core.source.reader import replace_undecodable
from mlclass.grader.repair.search import Patch, PatchRunner, diff_versions
from mlclass.grader.results import LineEdit, Result, make_diagnostic

# Codes in the idiom table: by the kind of edit, or by its old and new text.
# fmt: off
EDIT_IDIOMS = frozendict({
    "built-in": "built-in-sum", "copy": "copy-before-writing", "flat": "residuals",
    "ones": "column-of-ones", "order": "reshape-order", "outer": "outer-product",
    "inverse": "pseudo-inverse",
    "shape": "matrix-of-zeros", "type": "labels-as-indices", "round brackets": "first-entry",
    ("*", "@"): "matrix-product", ("@", "*"): "element-wise-product", ("^", "**"): "power-operator",
    ("", "axis=1"): "row-sums", ("pinv", "np.linalg.pinv"): "pseudo-inverse",
    ("log10", "log"): "natural-logarithm", ("length", "len"): "number-of-examples",
    "conditions": "two-conditions", ("max", "maximum"): "element-wise-maximum",
})
# fmt: on


def add_patch(result: Result, runner: PatchRunner, patch: Patch) -> Result:
    """Return `result` with the lines that `patch` changes in the sources of `runner`."""
    edits = tuple(
        LineEdit(
            replace(runner.locate_line(line), source_text=replace_undecodable(old).rstrip()),
            replace_undecodable(new).rstrip(),
        )
        for line, old, new in diff_versions(runner.original, patch.version)
    )
    hints = tuple(
        make_diagnostic(
            "hint-edit", old=edit.location.source_text.strip(), new=edit.replacement.strip()
        )
        for edit in edits
    )
    step, idiom = patch.first_step, ""
    if runner.language is Language.PYTHON:
        idiom = find_idiom(step.edit, runner.original[step.line[0]])
    result = result.with_explanation(patch=edits, hints=hints, idiom=idiom)
    summary = make_diagnostic("patched", line_count=len(edits), edit_kind=step.edit.kind)
    if not result.measurements.outputs:
        return result.with_explanation(details=(summary, *result.explanation.details))
    if result.explanation.mistakes:  # a known mistake is the more specific cause
        return result
    return result.with_explanation(causes=(summary,))


def find_idiom(edit: Edit, text: str) -> str:
    """Return the code of the row of the idiom table that covers `edit` of `text`, or "".

    A row that names Python functions or operators applies only if the edited line has one of them.
    """
    start, end, new_text = edit.replacements[0]
    old_text, new_text = text[start:end], new_text.removeprefix(", ")
    is_keyword_added = not old_text and "=" in new_text
    if is_keyword_added and (
        code := _find_keyword_idiom(_find_enclosing_call(text, start), new_text)
    ):
        return code
    code = EDIT_IDIOMS.get(edit.kind) or EDIT_IDIOMS.get((old_text, new_text), "")
    terms = get_idiom(code).python_terms if code else ()
    line = text.split("\n")[edit.get_first_line(text) - 1]
    return "" if terms and set(terms).isdisjoint(split_tokens(line)) else code


def _find_keyword_idiom(function_name: str, argument: str) -> str:
    """Return the code of the row that adds the keyword `argument` to `function_name`, or ""."""
    rows = (
        idiom
        for idiom in load_idiom_table().idioms.values()
        if function_name in idiom.python_terms
        and argument in idiom.numpy
        and argument not in idiom.mistakes[0]
    )
    best = max(rows, key=lambda idiom: function_name in idiom.numpy, default=None)
    return best.code if best else ""


def _find_enclosing_call(text: str, index: int) -> str:
    """Return the name before the innermost parenthesis of `text` that is open at `index`."""
    names = []
    for match in re.finditer(r"(\w*)\(|\)", text[:index]):
        if match[0] != ")":
            names.append(match[1])
        elif names:
            names.pop()
    return names[-1] if names else ""
