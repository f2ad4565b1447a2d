"""Repairs that replace one operator, number, name or subscript with another."""

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import cache

from mlclass._core.mutations.confusions import get_confusable_tokens
from mlclass._core.mutations.costs import UNUSED_VARIABLE_DISCOUNT, CostedEdits
from mlclass._core.source.edit import replace_span, wrap_span
from mlclass._core.source.lexer import Token, TokenKind
from mlclass._core.source.outline import Group, Item, Operand, Outline

# The edit kind for each token kind. The only strings replaced are the orders "F" and "C".
EDIT_KINDS = frozendict(symbol="operator", name="function", string="order")


def replace_confusable_tokens(outline: Outline) -> CostedEdits:
    """Yield each token's replacement by those that it is commonly confused with."""
    text = outline.text
    for token in _list_editable_tokens(outline):
        span = token.start, token.end
        if token.kind is TokenKind.NUMBER and text[token.end :].lstrip().startswith("/"):
            yield 3, replace_span("division", *span, f"{token.text}.0")
        if token.text in ("0", "1") and text.endswith("axis=", 0, token.start):
            yield 0.9, replace_span("axis", *span, str(1 - int(token.text)))
        kind = EDIT_KINDS.get(token.kind, str(token.kind))
        for rank, new_text in enumerate(get_confusable_tokens(token, outline.language)):
            yield 1 + 0.6 * rank, replace_span(kind, *span, new_text)


def replace_name(
    outline: Outline, operand: Operand, external_names: Collection[str]
) -> CostedEdits:
    """Yield replacements of the name or number that begins `operand`."""
    first = operand.items[0]
    if first.kind not in ("name", "number") or first.text in ("np", "numpy", "self", "end"):
        return
    span = first.start, first.end
    is_call = first.text not in outline.variables and outline.text.startswith("(", first.end)
    known_names = [*outline.variables, *external_names]
    is_undefined = first.kind == TokenKind.NAME and not is_call and first.text not in known_names
    for name in external_names if is_call else known_names:
        edit_cost = _compute_rename_cost(outline, operand, name, is_undefined)
        yield edit_cost, replace_span("variable", *span, name)
    if operand.is_target:
        yield from _assign_missing_names(outline, first, external_names)
    elif first.text in outline.variables and operand.items[-1].text == "[":  # such as theta[0]
        yield 2.5, replace_span("number", operand.start, operand.end, "0")
    elif first.kind == TokenKind.NAME and len(operand.items) == 1:
        is_argument = outline.text[: first.start].rstrip().endswith((",", "="))
        yield (
            1.5 if is_argument and first.text in outline.scalars else 4.5,
            replace_span("number", *span, "0"),
        )
        yield from ((4.5, replace_span("number", *span, number)) for number in "12")


def _compute_rename_cost(
    outline: Outline, operand: Operand, new_name: str, is_undefined: bool
) -> float:
    """Return the edit cost of `new_name` in `operand`, which is lower for a similar name."""
    first = operand.items[0]
    edit_cost = 4 - 3 * _compute_name_similarity(first.text, new_name)
    if new_name in outline.unused_variables:
        edit_cost -= UNUSED_VARIABLE_DISCOUNT
    if first.kind == TokenKind.NUMBER:
        edit_cost += -0.5 if new_name in outline.unused_variables else 1
    elif is_undefined:
        edit_cost -= 1
    if outline.variables.get(new_name, 0) > first.start and not operand.is_target:
        edit_cost += 2  # it would be read before its first assignment
    return max(edit_cost, 0.5)


def _assign_missing_names(
    outline: Outline, target: Item, external_names: Collection[str]
) -> CostedEdits:
    """Yield replacements of `target` by each name that is read but never assigned."""
    base_cost = -1 if target.text in outline.unused_variables else 0.5
    for name in outline.unassigned_names:
        edit_cost = base_cost + 2 if name in external_names else base_cost
        yield edit_cost, replace_span("variable", target.start, target.end, name)


def replace_subscripts(outline: Outline, group: Group) -> CostedEdits:
    """Yield edits that add a dimension to the subscripts in `group`, or change one of them."""
    spans = group.split_at_commas()
    if len(spans) == 1:
        yield 2, wrap_span("index", group.start + 1, group.end - 1, ":, ", "")
        yield 2.5, wrap_span("index", group.start + 1, group.end - 1, "", ", :")
    for start, end in spans:
        subscript = outline.text[start:end]
        for variant in dict.fromkeys(_list_subscript_variants(subscript, outline.is_octave)):
            if variant and variant != subscript:
                yield 2.5, replace_span("index", start, end, variant)


def _list_subscript_variants(subscript: str, is_octave: bool) -> list[str]:
    first, second, last = ("1", "2", "end") if is_octave else ("", "1", "")
    if ":" not in subscript:
        return [f"{subscript}:{last}", f"{first}:{subscript}", ":"]
    low, _, high = subscript.partition(":")
    return [
        *(f"{second}:{high or last}", f"{first}:{high or last}", ":", low, high),
        *(f"{second}:{last}", f"{first}:{last}-1", f"{second}:{last}-1"),
        *(f"{low}:{last}", f"{low or first}:{last}-1", f"{high}:{low}"),
    ]


def _list_editable_tokens(outline: Outline) -> list[Token]:
    return [item for group in outline.groups for item in group.items if isinstance(item, Token)]


@cache
def _compute_name_similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first.lower(), second.lower()).ratio()
