"""Escape and quote text for terminals and shells. It imports only the standard library."""

import codecs
import io
import os
import re
import shlex
import sys
import unicodedata

ASCII_REPLACEMENTS = {
    "≠": "!=", "≥": ">=", "≤": "<=", "≈": "~", "±": "+-", "−": "-", "–": "-", "—": "-", "×": "x",
    "·": "*", "→": "->", "←": "<-", "√": "sqrt", "‖": "||", "∞": "inf", "°": " deg", "ᵀ": "'",
    "λ": "lambda", "Λ": "Lambda", "Σ": "sum", "∘": ".*", "│": "|",
}  # fmt: skip
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def escape_control_characters(text: str) -> str:
    """Return `text` with its control characters escaped, so that a terminal ignores them."""
    return CONTROL_CHARACTER.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def enable_transliteration() -> None:
    """Make stdout and stderr transliterate what their encoding lacks: θ² as theta^2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mlclass-transliterate")


def transliterate(text: str, encoding: str) -> str:
    """Return `text` with the characters that `encoding` lacks replaced by ASCII."""
    return text.encode(encoding, "mlclass-transliterate").decode(encoding)


def _handle_encoding_error(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = "".join(map(_transliterate_character, error.object[error.start : error.end]))
    return re.sub(r"(?<=[\d-])\^", "", text), error.end  # ⁻¹² has one ^


codecs.register_error("mlclass-transliterate", _handle_encoding_error)


def _transliterate_character(character: str) -> str:
    if character in ASCII_REPLACEMENTS:
        return ASCII_REPLACEMENTS[character]
    if greek := re.fullmatch(
        r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")
    ):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
    # Without its accent, subscript or superscript.
    base = unicodedata.normalize("NFKD", character)[0]
    if base == character:
        return ascii(character)[1:-1]
    prefix = "^" if unicodedata.decomposition(character).startswith("<super>") else ""
    return prefix + (base if base.isascii() else _transliterate_character(base))


def quote_argument(argument: str | os.PathLike[str]) -> str:
    """Return `argument` quoted for the user's shell."""
    text = os.fspath(argument)
    if sys.platform != "win32":
        return shlex.quote(text)
    # cmd.exe, PowerShell and Git Bash all take double quotes, which no Windows name can contain.
    return text if re.fullmatch(r"[\w./:-]+", text) else f'"{text}"'
