"""The English for each diagnostic of the grader. The task catalogue holds its own templates.

A template is a `str.format` string over the diagnostic's values and its `location`. A value may be
another diagnostic. A tuple is joined with "and", or as its format specification says.
"""

import re
import string
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.formatting import format_shape
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.model.messages import TEMPLATE_KEY, Verbatim
from mlclass.grader.reporting.fault_messages import EDIT_DESCRIPTIONS, FAULT_MESSAGES

INTERNAL = "an internal error in mlclass, not in your code"
MESSAGES = FAULT_MESSAGES | {
    # Failures
    "raises": "It raises {error}.",
    "raises-in-optimiser": "It raises {error}. The exception comes from SciPy's optimiser.",
    "stopped": "{message}",
    "access-denied": "The guard refused an operation: {message}.",
    "timed-out": "It timed out: one call exceeded the CPU time limit.",
    "out-of-memory": "It exceeded the memory limit.",
    "crashed": "It terminated the Python process, which {message}.",
    "calls-exit": "It calls exit().",
    "missing-library": "It imports {name}, which is neither installed nor among your files.",
    "syntax-error": "It has a syntax error: {message}.",
    "octave-error": "Octave error: {message}",
    "old-library": "The mathematics is right, but it requires an older library. {advice:text}",
    "also-old-library": "It also requires an older library. {advice:text}",
    "also-at": "Also at {location:name}.",
    "faulty-callee": "It calls {name}, which {verdict:predicate}.",
    "helper-of": "It appears to be a helper of {caller}.",
    # Wrong outputs
    "no-output": "{function} does not return {name}; the course's function returns {names:list}.",
    "unexplained": "No known mistake reproduces your {outputs}.",
    "partly-explained": "With lambda_ = 0, one mistake reproduces your {output}. {cause} "
    "With regularisation, there is a second mistake.",
    "output-statuses": "{statuses:text}",
    "output-right": "{name} is right.",
    "output-wrong": "{name} is wrong.",
    "output-wrong-if-regularised": "{name} is right with lambda_ = 0 and wrong with "
    "lambda_ = {value:g}.",
    "shape-mismatch": "{name} has shape {actual!s}; expected {expected!s}.",
    "scalar-mismatch": "{name} is {actual:.6g}; expected {expected:.6g}.",
    "array-mismatch": "Entries that differ: {count} of {size}. The largest difference is at "
    "{name}[{index:list}] (Octave: {name}({octave_index:list})): {actual:.6g}; "
    "expected {expected:.6g}.",
    # Defects
    "argument-modified": "It modifies the caller's {names}, so a second call returns another "
    "result: in NumPy, an assignment, a slice or a reshape shares the array that Octave copies.",
    "reads-global": "It reads a global variable instead of its parameter, so it is right only "
    "for the data that the script holds.",
    "requires-matrix": "It requires np.matrix arguments, which your code never creates: on "
    "arrays, * and ** are element-wise.",
    "fixed-size-exceeded": "It works only with {size}, but the course or your script passes more.",
    "signature-mismatch": "{deviations:text} The driver requires the course's arguments, shapes "
    "and outputs.",
    "requires-convention": "It is right only when it is called with {names}.",
    "output-order": "It returns {actual:list}; expected {expected:list}.",
    # Notes
    "combined-notes": "{notes:text}",
    "approximate": "Its relative error is {relative_error:.0e}, as with an epsilon inside log.",
    "assumed-value": "It has no parameter for {role}, so it was graded with {role} = {value}.",
    "assumed-numbering": "No code of yours calls it, so it was assumed to use {names}.",
    "contradicted-call": "Your scripts pass its arguments in another form, on which it does not "
    "give these results: {arguments:list}.",
    "argument-form": "{name} as {type_name} of shape {shape!s}",
    "fixed-size": "It works only with {size}.",
    "modifies-argument": "It modifies the caller's {names}; Octave passes a copy.",
    "output-transposed": "Its result is the transpose of the course's.",
    "outputs-in-variables": "It stores its results in variables instead of returning them.",
    "unbatched": "It takes one value or example at a time.",
    "unconverged": "Its optimiser stops before converging on the test data. It converges with "
    "{multiplier} times as many iterations.",
    "uses-globals": "It depends on global variables: {names:list}.",
    "edge-case-stopped": "On an edge case: {cause}",
    "edge-cases-unhandled": "Edge cases that it does not handle: {names:list}.",
    "row-output": "{name} is returned as a row vector; the course returns a column.",
    "octave-only-syntax": "MATLAB would reject it, because only Octave has {syntax:list}.",
    # Hints
    "hint-compare": "Compare it with the reference: mlclass show {function}",
    "hint-course-numbering": "Number from 1, as the course does: mlclass show {function}",
    "hint-copy-argument": "Modify a copy: temp = {name}.copy().",
    "hint-course-signature": "Use the course's parameters and outputs: mlclass show {function}",
    "hint-install-library": "Install it with pip, or check a directory that contains both files.",
    "hint-matrix-product": "Use @ for a matrix product, and np.linalg.pinv for an inverse.",
    "hint-optimiser-shapes": "The optimiser passes a 1-D theta as the first argument, and requires "
    "a scalar cost and a 1-D gradient.",
    "hint-read-sizes": "Read the sizes from the shape of X.",
    "hint-return": "End it with `return {names:list}`: Octave returns its named outputs "
    "implicitly, and Python does not.",
    "hint-use-parameters": "Use only the function's parameters.",
    # check --reference. The location is that of the .m function.
    "no-original": "No working .m file matches it, so it was graded against the port.",
    "original-wrong": "Your Python returns the course's values, but your {location.file.name} "
    "does not, so the two differ. In {location.file.name}: {causes:text}",
    "original-wrong-too": "Your {location.file.name} is also wrong, in another way: {causes:text}",
    "matches-wrong-original": "It matches your {name}, but both differ from the course: "
    "{causes:text}",
    "hint-original": "In {location.file.name}: {hints:text}",
    # Points
    "function-in-file": "{name} in {file}",
    "part-earned": "{functions:list}",
    "part-not-found": "{function} was not found",
    "part-internal-error": "{function} was not graded: internal error in mlclass",
    "part-delegated": "{function} delegates to mlclass's {delegate}",
    "part-failed": "{function} {verdict:predicate}",
    "part-failed-copy": "{function} {verdict:predicate}; every copy counts, and only {location} "
    "passes",
    "part-no-output": "{function} returns no {outputs:or} for this part",
    # Problems
    "unreadable-file": "{message}",
    "octave-unavailable": "The .m files were not graded: {message}",
    "python-worker-failed": "The Python files were not all graded, because mlclass's worker "
    "process failed: {error}.",
    "internal-error": f"It was not graded, because of {INTERNAL}: {{error}}.",
    "file-internal-error": f"{{name}} was not graded, because of {INTERNAL}: {{error}}.",
    "repair-internal-error": f"The search for faulty lines stopped at {INTERNAL}: {{error}}.",
}
VERDICT_PREDICATES = {
    Verdict.WRONG: "is wrong",
    Verdict.BLOCKED: "is blocked",
    Verdict.NOT_ATTEMPTED: "is not implemented",
}
SEPARATORS = {"": " and ", "or": " or ", "list": ", ", "text": " "}
# From the Python in a template to Octave, applied in order
OCTAVE_NOTATION = [
    (r"(?<=\w)\[([^]]*)\]", r"(\1)"),
    (r"\(1\)", "(2)"),
    (r"\(0\)", "(1)"),
    (r"\b1:\)", "2:end)"),
    (r"\bX\(:i\)", "X(1:i, :)"),
    (r"\(:i\)", "(1:i)"),
    (r"\(c - 1\)", "(c, :)"),
    (r"range\(1, (\w+) \+ 1\)", r"1:\1"),
    (r" \* (?=sigmoid)", " .* "),
    (r"\*\*", ".^"),
    (r"@", "*"),
    (r"\.T\b", "'"),
    (r"np\.(linalg\.)?|(?<=lambda)_\b", ""),
]


class MessageFormatter(string.Formatter):
    """Formats the fields of a template. Nested diagnostics inherit `is_octave`."""

    def __init__(self, is_octave: bool) -> None:
        self.is_octave = is_octave

    def format_field(self, value: Any, format_spec: str) -> str:
        match value, format_spec:
            case Diagnostic(), _:
                return render_message(value, self.is_octave)
            case tuple(), "shape":
                return format_shape(value, octave=self.is_octave)
            case tuple(), _:
                return SEPARATORS[format_spec].join(self.format_field(item, "") for item in value)
            case SourceLocation(), "name":
                return str(SourceLocation(Path(value.file.name), value.line, value.cell))
            case _, "predicate":
                return VERDICT_PREDICATES.get(value, "fails")
            case _, "edit":
                return EDIT_DESCRIPTIONS[value]
            case _, "lines":
                return "this line" if value == 1 else "these lines"
        return format(value, format_spec)


def render_message(diagnostic: Diagnostic, is_octave: bool = False) -> str:
    """Return the text of `diagnostic`.

    Its code is in Octave's notation if its location is in a .m file or, if it has no location, if
    `is_octave`. Only templates are converted, never their values.
    """
    if diagnostic.location:
        is_octave = diagnostic.location.file.suffix == ".m"
    template = diagnostic.values.get(TEMPLATE_KEY) or MESSAGES[diagnostic.code]
    if is_octave and not isinstance(template, Verbatim):
        template = convert_to_octave_notation(template)
    formatter = MessageFormatter(is_octave)
    return formatter.format(template, location=diagnostic.location, **diagnostic.values)


def render_paragraph(diagnostics: Iterable[Diagnostic], is_octave: bool = False) -> str:
    """Return the texts of `diagnostics` as one paragraph, as `render_message` does."""
    return " ".join(render_message(diagnostic, is_octave) for diagnostic in diagnostics)


def convert_to_octave_notation(text: str) -> str:
    """Return `text` with its Python expressions written in Octave."""
    for pattern, replacement in OCTAVE_NOTATION:
        text = re.sub(pattern, replacement, text)
    return text
