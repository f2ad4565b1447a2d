"""Propose edits of a Python statement, first those that bring it nearer to its Octave original."""

import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from functools import cache
from itertools import chain, pairwise, permutations, product
from typing import NamedTuple

import numpy as np

from mlclass._core.mutations.candidates import generate_repairs
from mlclass._core.mutations.costs import CostedEdits
from mlclass._core.source.edit import Edit, Replacement, insert_text, replace_span, wrap_span
from mlclass._core.source.lexer import Language, TokenKind, tokenize
from mlclass._core.source.outline import Outline
from mlclass._core.source.statements import normalise_tokens

WORD = re.compile(r"\w+")
GRADIENT_OPTION = re.compile(r",\s*(jac|fprime) *=")
IN_PLACE_UPDATE = re.compile(r"(?P<name>\w+) *(?P<operator>[-+*/])= *(?P<value>.+)", re.DOTALL)
SHAPE_FUNCTIONS = frozenset({"eye", "ones", "reshape", "size", "zeros"})  # which wrap no value
LAST_INTEGER = re.compile(r"(?P<rest>.*?) *(?P<integer>(^|[-+] *)\d+)")
REWRITES = frozendict({
    r"(\w+) *\*\* *2\b": r"(\1 @ \1)",
    r"\b(\w+)\.dot\(([\w.]+)\)": r"\2.dot(\1)",
    r"\bappend\(([\w.]+)\)": r"append(\1.copy())",
})  # fmt: skip
# Edit costs, on the scale of costs.py
SHIFT_COST, SCALAR_SHIFT_COST, COPY_COST, REWRITE_COST = 1.5, 2.5, 2.5, 2.5
IN_PLACE_COST, SETTING_COST, DTYPE_COST, UNUSED_ARRAY_COST = -1.0, 0.5, 1.5, 2.0
SUBSTITUTION_COST = 2.5  # of writing one of Octave's terms or strings for one of Python's
# Added for each kind of edit, since a translator's mistakes are not a learner's. They were fitted
# to the ranks of the right edits for 300 mistakes injected into ports.
KIND_COSTS = frozendict({
    "order of arguments": -2.3, "string": -2.1, "brackets": -0.9, "function": -0.8, "call": 0.6,
    "flat": 0.7, "bias": 1.1, "transpose": 1.1, "missing": 1.8,
})  # fmt: skip
# Added for these kinds of edit, if the entries are right and their order is not
REORDERING_COSTS = frozendict({"order": -4, "argument": -2, "transpose": -3})
REPETITION_COST = 1.0  # added if it reorders twice, since one equivalent edit is likelier
# Added if Octave has the statement's value too, and subtracted for an edit of how it is stored
RIGHT_VALUE_COST, STORAGE_KINDS = 1.5, ("copy", "dtype")
SAME_SHAPE_COST = -1.0  # added for another variable, since only those that fit are proposed
# These are added to the cost of an edit that writes a term which only Octave has, removes one which
# only Python has, or writes one which neither has.
MISSING_TERM_COST, FOREIGN_TERM_COST, NEW_TERM_COST = -1.5, -1.0, 1.0


class EditContext(NamedTuple):
    """What is known of a statement's surroundings, and of the Octave code that it translates."""

    python_terms: frozenset[str]  # as in Statement, of all the statements that may be at fault
    octave_terms: frozenset[str]
    is_permuted: bool  # the result has Octave's entries, in another order
    variables: tuple[str, ...] = ()  # that it reads, or may have been meant to
    unused_variables: tuple[str, ...] = ()  # whose counterparts Octave reads, and Python does not
    shapes: Mapping[str, tuple[int, ...]] = frozendict()  # of the numeric variables
    settings: tuple[str, ...] = ()  # Octave's constants that Python lacks, such as a lambda
    octave_strings: tuple[str, ...] = ()  # such as patterns, and the names of methods
    is_distinctive: bool = True  # otherwise another function, such as var, may give it by chance
    has_right_value: bool = False  # Octave has every value of the statement too


def generate_variants(
    text: str, is_expression: bool, context: EditContext, file_text: str
) -> dict[str, float]:
    """Return the edit cost of each variant of `text`, a statement or an expression.

    A variant refers to NumPy as `file_text` does.
    """
    numpy_prefix = next((prefix for prefix in ("np.", "numpy.") if prefix in file_text), "")
    # An outline takes its variables from a function's header, and as unused if they occur once.
    names = ", ".join(context.variables)
    header = f"def _({', '.join(context.unused_variables)}, {names}):\n [{names}]\n "
    header += "return " if is_expression else ""
    scalars = {name for name, shape in context.shapes.items() if not shape}
    outline = Outline(header + text, Language.PYTHON, [3], scalars, edits_outputs=True)
    missing = sorted(context.octave_terms - context.python_terms)
    functions = [term for term in missing if callable(vars(np).get(term))]
    wrappers = set(functions) - SHAPE_FUNCTIONS if context.is_distinctive else ()
    calls = [f"np.{term}" for term in sorted(wrappers)]
    variants: dict[str, float] = {}
    edits = chain(
        generate_repairs(outline, calls),
        _substitute_terms(outline, [term for term in missing if term[0].isdigit()], functions),
        _substitute_strings(outline, context.octave_strings),
        _use_unused_variables(outline, context),
        _pass_settings(outline, context.settings),
        _change_storage(outline),
        _shift_bounds(outline),
        _copy_expressions(outline),
        _rewrite_operations(outline),
    )
    for cost, edit in edits:
        if min(edit.replacements).start >= len(header) and _is_plausible(edit, outline, context):
            variant = edit.apply(outline.text)[len(header) :].replace("np.", numpy_prefix)
            cost += _compute_kind_cost(edit, context)
            cost += _compute_term_cost(edit, outline.text, context)
            cost += SAME_SHAPE_COST if edit.kind == "variable" and cost > 1 else 0
            variants[variant] = min(cost, variants.get(variant, cost))
    variants.pop(text, None)
    return variants


def _is_plausible(edit: Edit, outline: Outline, context: EditContext) -> bool:
    """Reject a new `return`, another target, and a variable whose shape does not fit."""
    start, end, new_text = edit.replacements[-1]
    shapes = context.shapes
    if GRADIENT_OPTION.match(outline.text, start, end):  # without it, a wrong gradient is unused
        return False
    if edit.kind == "variable":
        is_target = start in (operand.start for operand in outline.operands if operand.is_target)
        old_text = outline.text[start:end]
        old_shape = () if old_text[0].isdigit() else shapes.get(old_text)
        return not is_target and new_text in shapes and shapes[new_text] == old_shape
    if edit.kind in ("missing", "argument"):
        read = {shapes.get(operand.items[0].text) for operand in outline.operands}
        return all(shapes[name] in {(), *read} for name in WORD.findall(new_text) if name in shapes)
    return edit.kind != "return"


def _substitute_terms(outline: Outline, numbers: list[str], functions: list[str]) -> CostedEdits:
    """Yield replacements of each number by `numbers`, and of each NumPy function by `functions`."""
    for token in outline.tokens:
        is_call = token.text in vars(np) and outline.text.startswith("(", token.end)
        texts = numbers if token.kind is TokenKind.NUMBER else functions if is_call else []
        for text in texts:
            yield SUBSTITUTION_COST, replace_span(str(token.kind), token.start, token.end, text)


def _substitute_strings(outline: Outline, strings: Collection[str]) -> CostedEdits:
    """Yield replacements of each string literal by `strings`, the most similar first."""
    for token, text in product(outline.tokens, strings):
        if token.kind is TokenKind.STRING and token.text[0] != "f":
            cost = SUBSTITUTION_COST + 1 - 3 * SequenceMatcher(None, token.text, text).ratio()
            literal = f"r'{text}'" if "\\" in text and "'" not in text else repr(text)
            yield cost, replace_span("string", token.start, token.end, literal)


def _use_unused_variables(outline: Outline, context: EditContext) -> CostedEdits:
    """Yield edits that put an unused array in place of an array's slice, or index with it."""
    for operand, name in product(outline.operands, context.unused_variables):
        if context.shapes[name] and context.shapes.get(operand.items[0].text):
            if len(operand.items) == 1:
                yield UNUSED_ARRAY_COST, insert_text("index", operand.end, f"[{name}]")
            elif not operand.is_target:
                yield UNUSED_ARRAY_COST, replace_span("operand", operand.start, operand.end, name)


def _pass_settings(outline: Outline, settings: Collection[str]) -> CostedEdits:
    """Yield edits that add each of `settings` to a list of arguments, in place of a default."""
    for operand in (o for o in outline.operands if o.items[0].text not in ("np", "numpy", "math")):
        for group, setting in product(operand.items, settings):
            is_list = group is not operand.items[0] or "," in outline.get_text(group)
            if group.text == "(" and is_list:
                yield SETTING_COST, insert_text("setting", group.end - 1, f", {setting}")


def _change_storage(outline: Outline) -> CostedEdits:
    """Yield edits that make an assigned array float, or that stop `a -= b` from changing `a`."""
    statement = outline.statements[-1]
    match = IN_PLACE_UPDATE.fullmatch(outline.get_text(statement))
    if match and match["name"] not in outline.scalars:
        new_text = match.expand(r"\g<name> = \g<name> \g<operator> (\g<value>)")
        yield IN_PLACE_COST, replace_span("copy", statement.start, statement.end, new_text)
    for part in outline.chains:
        if not (part.group.text or part.operators or part.operands[0].is_target):
            yield DTYPE_COST, insert_text("dtype", part.end, ".astype(float)")


def _shift_bounds(outline: Outline) -> CostedEdits:
    """Yield edits that add or subtract 1 at both ends of a slice or a range, or at one scalar."""
    for group, offset in product(outline.groups, (-1, 1)):
        is_range = outline.text.endswith("range", 0, group.start)
        bounds = [part for part in outline.chains if part.group is group]
        for low, high in pairwise(bounds[:2] if is_range else bounds):
            if is_range or outline.text[low.end : high.start].strip() == ":":
                shifted = (
                    Replacement(part.start, part.end, _add_offset(outline.get_text(part), offset))
                    for part in (low, high)
                )
                yield SHIFT_COST, Edit("off by one", tuple(shifted))
    for part, suffix in product(outline.chains, (" - 1)", " + 1)")):
        for operand in part.operands if part.operators else ():
            if outline.get_text(operand) in outline.scalars:
                edit = wrap_span("off by one", operand.start, operand.end, "(", suffix)
                yield SCALAR_SHIFT_COST, edit


def _add_offset(code: str, offset: int) -> str:
    """Return `code` plus `offset`, folded into its last integer if that is a term."""
    match = LAST_INTEGER.fullmatch(code)
    if not match:
        return f"{code} {'-+'[offset > 0]} 1"
    rest, value = match["rest"], int(match["integer"].replace(" ", "")) + offset
    if not rest:
        return str(value)
    return f"{rest} {'-+'[value > 0]} {abs(value)}" if value else rest


def _copy_expressions(outline: Outline) -> CostedEdits:
    """Yield replacements of each expression by another of its statement that begins alike."""
    for old, new in permutations(outline.chains, 2):
        starts = {part.operands[0].items[0].text for part in (old, new)}
        if len(starts) == 1 and old.group is not new.group and old.group.text == new.group.text:
            yield COPY_COST, replace_span("copy", old.start, old.end, outline.get_text(new))


def _rewrite_operations(outline: Outline) -> CostedEdits:
    """Yield the edits in REWRITES, such as `A @ A` for `A ** 2`, unless they are of a scalar."""
    for pattern, template in REWRITES.items():
        for match in re.finditer(pattern, outline.text):
            if match[1] not in outline.scalars:
                yield REWRITE_COST, replace_span("operator", *match.span(), match.expand(template))


def _compute_kind_cost(edit: Edit, context: EditContext) -> float:
    cost = KIND_COSTS.get(edit.kind, 0.0)
    if edit.kind in REORDERING_COSTS:
        cost += REORDERING_COSTS[edit.kind] * context.is_permuted
        cost += REPETITION_COST * (len(edit.replacements) > 1)
    if context.has_right_value:
        cost += -RIGHT_VALUE_COST if edit.kind in STORAGE_KINDS else RIGHT_VALUE_COST
    return cost


def _compute_term_cost(edit: Edit, text: str, context: EditContext) -> float:
    old = set[str]().union(*(_find_terms(text[r.start : r.end]) for r in edit.replacements))
    new = set[str]().union(*(_find_terms(r.new_text) for r in edit.replacements))
    unknown = new - old - context.python_terms - _find_terms(" ".join(context.shapes))
    return (
        MISSING_TERM_COST * bool(unknown & context.octave_terms)
        + FOREIGN_TERM_COST * bool(old - new - context.octave_terms)
        + NEW_TERM_COST * bool(unknown - context.octave_terms - {"0"})  # Python's first index
    )


@cache
def _find_terms(code: str) -> frozenset[str]:
    return normalise_tokens(tokenize(code, Language.PYTHON))
