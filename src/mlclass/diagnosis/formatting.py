"""String formatting for messages and reports."""

from typing import Any


def format_list(items: Any, max_count: int = 8) -> str:
    """Return "a, b, c": the first `max_count` of `items`, and the number of the rest."""
    text = ", ".join(map(str, items[:max_count]))
    return text if len(items) <= max_count else f"{text} and {len(items) - max_count:,} more"


def escape_control_characters(text: str) -> str:
    """Return `text` with unprintable characters escaped, so that a terminal does not run them."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def format_error(error: float, is_rate: bool) -> str:
    """Return `error` as a percentage if `is_rate`, and otherwise to 4 significant digits."""
    return f"{error:.1%}" if is_rate else f"{error:.4g}"
