"""Text edits, addressed by character offsets."""

from typing import NamedTuple

from mlclass._core.source.lexer import get_line_number


class Replacement(NamedTuple):
    """Replaces `text[start:end]` with `new_text`."""

    start: int
    end: int
    new_text: str


class Edit(NamedTuple):
    """One mutation or repair. It may need several replacements, as a pair of brackets does."""

    kind: str
    replacements: tuple[Replacement, ...]

    def apply(self, text: str) -> str:
        """Return `text` with the replacements made. Their offsets all refer to the original."""
        for start, end, new_text in sorted(self.replacements, reverse=True):
            text = text[:start] + new_text + text[end:]
        return text

    def get_first_line(self, text: str) -> int:
        """Return the 1-based number of the first line of `text` that it changes."""
        return get_line_number(text, min(self.replacements).start)


def replace_span(kind: str, start: int, end: int, new_text: str) -> Edit:
    """Return the edit that replaces the text from `start` to `end` with `new_text`."""
    return Edit(kind, (Replacement(start, end, new_text),))


def insert_text(kind: str, offset: int, new_text: str) -> Edit:
    """Return the edit that inserts `new_text` at `offset`."""
    return replace_span(kind, offset, offset, new_text)


def wrap_span(kind: str, start: int, end: int, prefix: str, suffix: str) -> Edit:
    """Return the edit that inserts `prefix` at `start` and `suffix` at `end`."""
    return Edit(kind, (Replacement(start, start, prefix), Replacement(end, end, suffix)))
