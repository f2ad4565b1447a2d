"""Repairs that delete, reorder or regroup existing code."""

from itertools import combinations, pairwise

from mlclass._core.mutations.costs import CostedEdits
from mlclass._core.mutations.insertions import exclude_bias
from mlclass._core.mutations.replacements import replace_subscripts
from mlclass._core.source.edit import Edit, Replacement, insert_text, replace_span, wrap_span
from mlclass._core.source.lexer import TokenKind
from mlclass._core.source.outline import (
    ASSIGNMENT_OPERATORS,
    BINARY_OPERATORS,
    Chain,
    Group,
    Operand,
    Outline,
)

type Span = tuple[int, int]

DIVISIONS = ("/", "./")
MAX_SWAPPED_ELEMENTS = 7  # bounds the pairs tried in one list; nnCostFunction has 7 parameters


def simplify_operand(outline: Outline, operand: Operand) -> CostedEdits:
    """Yield `operand` without its sign, a pair of brackets, an index, a method or a function."""
    if operand.sign:
        yield 1, replace_span("sign", operand.sign.start, operand.sign.end, "")
    for index, item in enumerate(operand.items):
        if isinstance(item, Group):
            yield from _unwrap_group(outline, operand, item, is_call=index > 0)
            if index > 0:
                yield from _edit_suffix(outline, operand, item, index)
    if not outline.is_octave and operand.items[0].text in ("sum", "max", "min", "round"):
        yield 0.5, insert_text("built-in", operand.start, "np.")


def _unwrap_group(outline: Outline, operand: Operand, group: Group, is_call: bool) -> CostedEdits:
    if group.text == "(" and not operand.is_target and (spans := group.split_at_commas()):
        first_argument = outline.text[slice(*spans[0])]
        if is_call:
            is_compound = any(chain.group is group and chain.operators for chain in outline.chains)
            kept = f"({first_argument})" if is_compound else first_argument
            yield 3, replace_span("call", operand.start, group.end, kept)
        elif len(spans) == 1:
            yield 2.5, replace_span("brackets", group.start, group.end, first_argument)


def _edit_suffix(outline: Outline, operand: Operand, group: Group, index: int) -> CostedEdits:
    """Yield edits of `group`, a method's arguments or a subscript at `operand.items[index]`."""
    is_variable = operand.items[0].text in outline.variables
    if index > 2 and group.text == "(" and operand.items[index - 2].text == ".":
        span = operand.items[index - 2].start, group.end
        yield 3, replace_span("call", *span, "")
        if operand.items[index - 1].text == "reshape":
            yield 1.4, replace_span("transpose", *span, ".T")
            yield 2.5, replace_span("flat", *span, "")
            yield 2.6, replace_span("flat", *span, ".ravel()")
    elif group.text == "[" or is_variable:
        yield 2.5, replace_span("index", group.start, group.end, "")
    if group.text == "[" or (outline.is_octave and is_variable):
        yield from replace_subscripts(outline, group)


def rearrange_lists(outline: Outline) -> CostedEdits:
    """Yield edits that swap, delete or join arguments, indices, targets and return values."""
    for group in outline.groups:
        spans = group.split_at_commas()
        if not group.text and len(spans) > 1:  # exclude `return` and `=` from the elements
            spans = [(chain.start, chain.end) for chain in outline.chains if chain.group is group]
        for first, second in combinations(spans[:MAX_SWAPPED_ELEMENTS], 2):
            yield 3, _swap_spans("order of arguments", outline.text, first, second)
        if group.text:
            yield from _remove_elements(outline, spans)
        if outline.is_octave and group.text == "[":
            for item in group.items:
                if separator := {",": ";", ";": ","}.get(item.text):
                    yield 2, replace_span("operator", item.start, item.end, separator)


def _remove_elements(outline: Outline, spans: list[Span]) -> CostedEdits:
    for (start, end), (next_start, next_end) in pairwise(spans):
        is_keyword_argument = "=" in outline.text[next_start:next_end]
        yield 2 if is_keyword_argument else 3.5, replace_span("argument", end, next_end, "")
        if len(spans) == 2:
            yield 3.5, replace_span("argument", start, next_start, "")
            for operator in (" * ", " .* ") if outline.is_octave else (" @ ", " * "):
                yield 3.5, replace_span("operator", end, next_start, operator)


def rearrange_chains(outline: Outline) -> CostedEdits:
    """Yield edits that bracket part of a sum or product, or delete or swap its operands."""
    for chain in outline.chains:
        operands = chain.operands
        for first, last in combinations(range(len(operands)), 2):
            if last - first < len(operands) - 1:
                span = operands[first].start, operands[last].end
                is_divisor = first and chain.operators[first - 1].text in DIVISIONS
                edit_cost = (0.4 if is_divisor else 1.5) + 0.4 * (last - first)
                yield edit_cost, wrap_span("brackets", *span, "(", ")")
        for index in range(len(chain.operators)):
            yield from _rearrange_operation(outline, chain, index)
            yield from _delete_operands(outline, chain, index)


def _delete_operands(outline: Outline, chain: Chain, index: int) -> CostedEdits:
    """Yield deletions of `chain.operators[index]` with an operand, or with the factors after it.

    A term is deleted only if it is a number or a parameter: without a computed one, such as a
    penalty, the code would be another function.
    """
    left, right = chain.operands[index : index + 2]
    is_sum, group = chain.operators[index].text in ("+", "-"), chain.group
    follows_operator = outline.text[: group.start].rstrip()[-1:] in BINARY_OPERATORS
    deletions = (
        (2.5, right, left, (left.end, right.end)),
        (3, left, right, (left.start, right.start)),
    )
    for edit_cost, deleted, kept, span in deletions:
        is_computed = outline.variables.get(deleted.items[0].text, 0) > outline.statements[0].end
        if is_sum and (is_computed or any(isinstance(item, Group) for item in deleted.items)):
            continue
        is_offset = is_sum and outline.get_text(deleted) == "1" and deleted is right
        kind, edit_cost = ("off by one", 0.9) if is_offset else ("surplus", edit_cost)
        if len(chain.operands) == 2 and group.text == "(" and follows_operator:
            yield edit_cost, replace_span(kind, group.start, group.end, outline.get_text(kept))
        yield edit_cost, replace_span(kind, *span, "")
    yield from _delete_factors(outline, chain, index)


def _delete_factors(outline: Outline, chain: Chain, index: int) -> CostedEdits:
    """Yield deletions of each run of scalar factors after `chain.operands[index]`."""
    left = chain.operands[index]
    for operator, operand in zip(chain.operators[index:], chain.operands[index + 1 :], strict=True):
        if operator.text not in ("*", ".*", *DIVISIONS) or not outline.is_scalar(operand):
            break
        yield 2.5, replace_span("surplus", left.end, operand.end, "")


def _rearrange_operation(outline: Outline, chain: Chain, index: int) -> CostedEdits:
    """Yield edits of the two operands of `chain.operators[index]`."""
    left, right = chain.operands[index : index + 2]
    operator = chain.operators[index].text
    if operator != "+":
        spans = (left.start, left.end), (right.start, right.end)
        yield 1.5 if operator == "-" else 3, _swap_spans("order of operands", outline.text, *spans)
    if len(left.items) > 1 and left.items[-1].text == "(":  # f(a) ** 2 in place of f(a ** 2)
        yield 2.5, _move_closing_bracket(left.end - 1, right.end)
        yield 2.6, wrap_span("brackets", left.items[-1].start, right.end, "(", ")")
    if right is chain.operands[-1] and chain.group.text == "(":
        yield 2.5, _move_closing_bracket(chain.group.end - 1, left.end)
    if operator in DIVISIONS and right.items[0].kind == TokenKind.NAME:
        yield 2, wrap_span("missing", right.start, right.end, "(2 * ", ")")
    if operator in ("@", "*") and not outline.is_octave:
        outer_product = f"np.outer({outline.get_text(left)}, {outline.get_text(right)})"
        yield 2.5, replace_span("outer", left.start, right.end, outer_product)


def rearrange_statements(outline: Outline) -> CostedEdits:
    """Yield edits that re-indent or return a statement, or change its assignment."""
    for statement in outline.editable_statements:
        start = statement.start
        assignment = next((i for i in statement.items if i.text in ASSIGNMENT_OPERATORS), None)
        if assignment and statement.items[0].kind == TokenKind.NAME:
            yield from exclude_bias(outline, statement, assignment)
            if assignment.text == "=" and not outline.is_octave:
                for operator in ("+=", "-="):
                    yield 2.5, replace_span("operator", assignment.start, assignment.end, operator)
        if not outline.is_octave:
            is_last = statement is outline.statements[-1]
            if is_last and not assignment and statement.items[0].text != "return":
                yield 0.4, insert_text("return", start, "return ")
            yield from _change_indentation(outline.text, start)


def _change_indentation(text: str, start: int) -> CostedEdits:
    indentation = text[text.rfind("\n", 0, start) + 1 : start]
    if indentation.isspace():
        step = "\t" if indentation[0] == "\t" else " " * 4
        yield 3, replace_span("indentation", start - len(step), start, "")
        yield 3, insert_text("indentation", start, step)


def _swap_spans(kind: str, text: str, first: Span, second: Span) -> Edit:
    first_text, second_text = text[slice(*first)], text[slice(*second)]
    return Edit(kind, (Replacement(*first, second_text), Replacement(*second, first_text)))


def _move_closing_bracket(old_offset: int, new_offset: int) -> Edit:
    deletion = Replacement(old_offset, old_offset + 1, "")
    return Edit("brackets", (deletion, Replacement(new_offset, new_offset, ")")))
