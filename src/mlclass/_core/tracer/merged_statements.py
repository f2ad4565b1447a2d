"""Recover the order of assignments on a line such as `h = 2*pi/N; x = h*(1:N);`.

The recorders see such a line as one step, and its `Statement` reads and writes all of its names.
"""

from functools import cache
from typing import NamedTuple

from mlclass._core.source.lexer import Language, Token, TokenKind, tokenize


class Dependencies(NamedTuple):
    """The variables that a result needs from `before` its line, and from `after` it."""

    before: frozenset[str] = frozenset()
    after: frozenset[str] = frozenset()


OUTPUT = ""  # the key for whatever the line prints or plots


@cache
def find_dependencies(code: str, language: Language) -> dict[str, Dependencies]:
    """Return the dependencies of each variable that `code` assigns, in order, and of OUTPUT.

    The result is empty unless `code` holds several simple statements.
    """
    parts = _split_statements(tokenize(code, language), language)
    if len(parts) < 2:
        return {}
    accesses = list(map(_find_accesses, parts))
    last_writers = {name: index for index, (writes, _) in enumerate(accesses) for name in writes}
    pending: dict[str, Dependencies] = {}  # what reading each name now depends on
    results: dict[str, Dependencies] = {}
    for index, (writes, reads) in enumerate(accesses):
        needed = [pending.get(name, Dependencies(frozenset({name}))) for name in reads]
        if not writes:
            needed.append(results.get(OUTPUT, Dependencies()))
        combined = Dependencies(
            frozenset().union(*(d.before for d in needed)),
            frozenset().union(*(d.after for d in needed)),
        )
        for name in writes or [OUTPUT]:
            is_final = last_writers.get(name, index) == index
            pending[name] = Dependencies(after=frozenset({name})) if is_final else combined
            if is_final:
                results[name] = combined
    return results


def _split_statements(tokens: list[Token], language: Language) -> list[list[Token]]:
    separators = (";", ",") if language == Language.OCTAVE else (";",)
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        is_symbol = token.kind == TokenKind.SYMBOL
        depth += is_symbol * ((token.text in "([{") - (token.text in ")]}"))
        if not depth and (
            token.kind == TokenKind.NEWLINE or (is_symbol and token.text in separators)
        ):
            parts.append([])
        else:
            parts[-1].append(token)
    return list(filter(None, parts))


def _find_accesses(tokens: list[Token]) -> tuple[list[str], list[str]]:
    """Return the variables that one simple statement writes, and the names that it reads."""
    depth, writes, names = 0, [], []
    is_target_list = tokens[0].text == "["
    for index, token in enumerate(tokens):
        if token.kind == TokenKind.NAME and tokens[index - 1].text != ".":
            names.append(token.text)
            is_target = depth == is_target_list and token.text not in ("for", "parfor")
            writes += [token.text] if is_target else []
        elif token.kind == TokenKind.SYMBOL:
            depth += (token.text in "([{") - (token.text in ")]}")
            if not depth and token.text in ("=", "+=", "-=", "*=", "/="):
                is_update = token.text != "=" or any(t.text in "(.{" for t in tokens[:index])
                rest = [t.text for t in tokens[index:] if t.kind == TokenKind.NAME]
                return writes, (names if is_update else []) + rest
    return [], names
