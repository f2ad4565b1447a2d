"""Translate a line of Python 2 or IPython into Python 3, without moving any other line."""

import re

# `print a, b` becomes an assignment to this name, which parses even across lines.
PRINT_TARGET = "__print__"

_PRINT_STATEMENT = re.compile(r"^(\s*)print\b[ \t]*(?:>>)?(?=[\w'\"])")
_PYTHON2_TRANSLATIONS = [
    (re.compile(r"(^\s*|[:;]\s*)print\b\s*(?:>>)?(?=[^\s=(])"), rf"\1{PRINT_TARGET} = "),
    (re.compile(r"^(\s*except [\w.]+)\s*,\s*(\w+)\s*:"), r"\1 as \2:"),
    (re.compile(r"^(\s*raise \w+)\s*,\s*(.+)$"), r"\1(\2)"),
    (re.compile(r"<>"), "!="),
]
# `%magic arguments` or `!command`, after an optional `target =`; and `name?` or `?name`
_MAGIC = re.compile(r"(?P<target>[\w\s,.\[\]()]+=\s*)?(?:%+\s*(?P<name>\w+)|!)\s*(?P<rest>.*)")
_HELP_REQUEST = re.compile(r"\?.*|[\w.*\[\]]+\?\??")
_PROMPT = re.compile(r"^(?:>>>|\.\.\.)(?: |$)")


def translate_python2_line(lines: list[str], index: int) -> bool:
    """Translate `lines[index]` in place, and return whether it was Python 2."""
    if _PRINT_STATEMENT.match(lines[index]):  # all at once, since there may be hundreds
        lines[:] = [_PRINT_STATEMENT.sub(rf"\1{PRINT_TARGET} = ", line) for line in lines]
        return True
    for pattern, replacement in _PYTHON2_TRANSLATIONS:
        if (translation := pattern.sub(replacement, lines[index])) != lines[index]:
            lines[index] = translation
            return True
    return False


def translate_ipython_line(lines: list[str], index: int) -> bool:
    """Translate `lines[index]` and its continuations in place. Return whether it was IPython.

    The result is a call on get_ipython(), as in a notebook that was exported as a script.
    """
    if lines[index].startswith(">>>"):  # pasted from an interactive session
        translations = [_PROMPT.sub("", line) for line in lines]
        is_changed, lines[:] = translations != lines, translations
        return is_changed
    stop = next((k for k in range(index, len(lines)) if not lines[k].endswith("\\")), index) + 1
    original = " ".join(line.removesuffix("\\") for line in lines[index:stop]).strip()
    if magic := _MAGIC.fullmatch(original):
        arguments = magic["name"] or "system", magic["rest"]
        translation = f"{magic['target'] or ''}get_ipython().run_line_magic{arguments!r}"
    elif _HELP_REQUEST.fullmatch(original):
        translation = "pass"
    else:
        return False
    indentation = lines[index].removesuffix(lines[index].lstrip())
    lines[index:stop] = [indentation + translation] + [""] * (stop - index - 1)
    return True
