"""Reject the edits that a tutor would not write, even if the function then passes.

An edit must not neutralise an operation in place of removing it, as `* 1` and `m / m` do, nor make
a different function by dropping what the learner meant to use.
"""

import re
from collections import Counter
from functools import lru_cache

from mlclass._core.source.edit import Edit
from mlclass._core.source.lexer import Language, TokenKind, tokenize

DELETING_KINDS = frozenset({"surplus", "call"})
NUMBER = r"(?<![\w.])\d+\.?\d*(?![\w.])"
ZERO, ONE = (rf"(?<![\w.]){digit}(\.0*)?(?![\w.])" for digit in "01")
PRODUCT, POWER = r"(\.?[*/]|//|@)", r"(\*\*|\.?\^)"
WHOLE_NAME = r"(?![\w.(\[])"
REDUNDANT_PATTERNS = (
    rf"({PRODUCT}|{POWER})=? *({ONE}(?! *\.?/)|{ZERO})",  # x * 1, x ** 0
    rf"[^=(,\[\s] *[-+]=? *{ZERO}",  # x - 0
    rf"({ZERO}|{ONE}) *(\.?\*|@|{POWER})|{ZERO} *(\.?/|[-+])",  # 1 * x, 0 + x
    rf"{NUMBER} *([-+]|{POWER}) *{NUMBER}(?! *[*/.])",  # 2 - 1
    r"(?<![\w.])(?P<operand>[\w.]+) *(-|\.?/|//|=) *(?P=operand) *($|[),;#%])",  # x / x, x = x
    rf"\.?/ *(?P<divisor>\w+) *\.?\* *(?P=divisor){WHOLE_NAME}",  # x / m * m
    rf"\.?\* *(?P<factor>\w+) *\.?/ *(?P=factor){WHOLE_NAME}",  # x * m / m
    r"\b(?P<number>\d+) *\* *\w+ */ *(?P=number)\b",  # 2 * m / 2
    r"[-+] *1\)? *[-+] *1\b|\b1 *\+ *\w+ *- *1\b",  # i + 1 - 1, 1 + m - 1
    r"[-+] *-",  # x - -y
    r"\.T\.(T|shape)\b|\w''",  # X.T.T, X.T.shape
    r"reshape\([^()]*\)\.(ravel|T\b)",  # y.reshape(m, 1).ravel()
    r"[\[,] *0:|range\(0,|range\([^()]*\)\[",  # x[0:n], range(0, n), range(n)[1:]
    r"(?<![\w)\]])\( *[\w.]+ *\)",  # (m)
)
REDUNDANT_CODE = re.compile("|".join(REDUNDANT_PATTERNS), re.MULTILINE)
SIZE_QUERY = re.compile(r"\b(len|length|size|shape|numel|rows|columns)\b")
ZERO_DEFINITION = re.compile(rf"(\w+)\s*=\s*{ZERO}\s*($|[;#%])", re.MULTILINE)


def is_acceptable(edit: Edit, text: str, language: Language, allows_deletion: bool = True) -> bool:
    """Return whether `edit` of `text` could be shown as a hint."""
    patched = edit.apply(text)
    if patched.count("\n") != text.count("\n") and edit.kind != "return":
        return False
    if edit.kind in ("leftover", "syntax"):
        return True
    if edit.kind in DELETING_KINDS and not allows_deletion and len(patched) < len(text):
        return False
    changes = [
        (old, new)
        for old, new in zip(text.split("\n"), patched.split("\n"), strict=False)
        if old != new
    ]
    old, new = ("\n".join(lines) for lines in zip(*changes, strict=True)) if changes else ("", "")
    added = count_names(new, language) - count_names(old, language)
    return not (
        len(REDUNDANT_CODE.findall(new)) > len(REDUNDANT_CODE.findall(old))
        or drops_variable(text, old, new, language)
        or zeroes_constant(text, old, new)
        or any(is_zero_at(name, text, min(edit.replacements).start) for name in added)
    )


def drops_variable(text: str, old: str, new: str, language: Language) -> bool:
    """Return whether replacing `old` with `new` in `text` leaves a variable defined and unread.

    A size may be left so, as when a superfluous division by m is removed.
    """
    removed = count_names(old, language) - count_names(new, language)
    counts = count_names(text, language)
    unread = [name for name, count in removed.items() if counts[name] - count == 1]
    return any(is_defined_as_data(name, text.replace(old, new)) for name in unread)


def is_defined_as_data(name: str, text: str) -> bool:
    """Return whether the function `text` takes `name`, or assigns it anything but a size."""
    header = re.search(r"\b(def|function)\b[^(]*\([^)]*", text)
    if header and re.search(rf"[(,]\s*{name}\b", header[0]):
        return True
    assignment = re.search(rf"(?m)^\s*{name}\s*=(?!=)(.*)", text)
    return bool(assignment and not SIZE_QUERY.search(assignment[1]))


def zeroes_constant(text: str, old: str, new: str) -> bool:
    """Return whether `new`, in place of `old`, sets to 0 a variable that `text` assigns once."""
    names = {match[1] for match in ZERO_DEFINITION.finditer(new)}
    names -= {match[1] for match in ZERO_DEFINITION.finditer(old)}
    return any(len(re.findall(rf"(?m)^\s*{name}\s*[-+*/]?=(?!=)", text)) == 1 for name in names)


def is_zero_at(name: str, text: str, offset: int) -> bool:
    """Return whether the last line of `text` before `offset` that assigns `name` sets it to 0."""
    preceding = text[: text.rfind("\n", 0, offset) + 1]
    assignments = re.findall(rf"(?m)^\s*{name}\b[^=\n]*=.*", preceding)
    return bool(
        assignments and ZERO_DEFINITION.fullmatch(assignments[-1].partition("#")[0].strip())
    )


@lru_cache(16)
def count_names(text: str, language: Language) -> Counter[str]:
    """Return how often each name occurs in `text`."""
    return Counter(token.text for token in tokenize(text, language) if token.kind is TokenKind.NAME)
