"""Repairs that insert something omitted: an operation, argument, term, index or `return`."""

from collections.abc import Collection, Iterator
from itertools import pairwise, product

from mlclass._core.mutations.costs import UNUSED_VARIABLE_DISCOUNT, CostedEdits
from mlclass._core.source.edit import Edit, Replacement, insert_text, wrap_span
from mlclass._core.source.lexer import Language, TokenKind
from mlclass._core.source.outline import Chain, Group, Item, Operand, Outline

# (kind, edit cost, Python, Octave), where $ stands for the wrapped code and "" for no such edit.
type Template = tuple[str, float, str, str]

COMPOUND_OPERAND_COST = 0.2  # so that `theta[1:] ** 2` comes before `np.square(theta)[1:]`
INNER_TERM_COST = 0.2  # so that a missing factor goes at the end of a formula if it can

# fmt: off
ARRAY_TEMPLATES: list[Template] = [
    ("transpose", 1.5, "$.T", "$'"),
    ("bias", 2, "$[1:]", "$(2:end)"),
    ("bias", 2, "$[:, 1:]", "$(:, 2:end)"),
    ("bias", 2.5, "np.append(0, $[1:])", "[0; $(2:end)]"),
    ("bias", 3, "np.insert($[:, 1:], 0, 0, axis=1)", "[zeros(rows($), 1), $(:, 2:end)]"),
    ("bias", 3, "np.insert($[1:], 0, 0, axis=0)", ""),
    ("flat", 3, "$.ravel()", "$(:)"),
    ("flat", 3.5, "$[:, None]", ""),
    ("index", 3.5, "$[0]", "$(1)"),
    ("type", 4.5, "$.astype(int)", ""),
]
VALUE_TEMPLATES: list[Template] = [
    ("power", 3.5, "$ ** 2", "$ .^ 2"),
    ("call", 4, "np.log($)", "log($)"),
    ("call", 5, "np.exp($)", "exp($)"),
    ("sign", 4, "(1 - $)", "(1 - $)"),
]
CHAIN_TEMPLATES: list[Template] = [
    ("sum", 3, "np.sum($)", "sum($)"),
    ("sum", 4, "", "sum(sum($))"),
    ("call", 4.5, "np.sqrt($)", "sqrt($)"),
    ("call", 4.5, "np.linalg.pinv($)", "pinv($)"),
    ("missing", 5, "$ >= 0.5", "$ >= 0.5"),
    ("ones", 4, "np.insert($, 0, 1, axis=1)", "[ones(rows($), 1), $]"),
]
BIAS_INDICES = frozendict({
    Language.PYTHON: ("[1:]", "[:, 1:]"), Language.OCTAVE: ("(2:end)", "(:, 2:end)"),
})
# Arguments that a call may lack: (kind, edit cost, function names, alternative arguments).
PYTHON_ARGUMENTS = [
    ("axis", 1, "sum mean std var max min argmax argmin concatenate insert append norm",
     "axis=0|axis=1"),
    ("axis", 3, "sum mean max", "keepdims=True"),
    ("order", 1, "reshape ravel flatten", 'order="F"'),
    ("argument", 2, "minimize", "jac=True"),
    ("argument", 3, "std var", "ddof=1"),
]
OCTAVE_ARGUMENTS = [
    ("axis", 1, "sum mean sumsq size", "1|2"),
    ("axis", 1, "max min", "[], 2|[], 1"),
]
# fmt: on


def insert_operations(outline: Outline, function_names: Collection[str]) -> CostedEdits:
    """Yield insertions of a transpose, index, sign, offset, or call of `function_names`."""
    counters = _find_counters(outline)
    calls: list[Template] = [("call", 2.5, f"{name}($)", f"{name}($)") for name in function_names]
    for chain in outline.chains:
        first = chain.operands[0]
        if first.is_target or first.items[0].kind == TokenKind.STRING:
            continue
        yield from _extend_chain(outline, chain, [*CHAIN_TEMPLATES, *calls])
        has_arithmetic = any(operator.text[0] not in "=<>" for operator in chain.operators)
        for operand in chain.operands:
            if has_arithmetic and outline.get_text(operand) in counters:
                for offset in (" + 1)", " - 1)"):
                    yield 2, wrap_span("off by one", operand.start, operand.end, "(", offset)
            templates = VALUE_TEMPLATES
            if not outline.is_scalar(operand):
                templates = [*ARRAY_TEMPLATES, *templates, *calls]
            for end in _find_value_ends(outline, operand):
                is_name = end == operand.items[0].end
                # A tutor zeroes the bias of a variable, not of a formula.
                usable = [t for t in templates if is_name or t[0] != "bias" or t[2][0] == "$"]
                for edit_cost, edit in _apply_templates(outline, usable, operand.start, end):
                    yield edit_cost + (0 if is_name else COMPOUND_OPERAND_COST), edit


def _find_counters(outline: Outline) -> set[str]:
    loops = (statement.items for statement in outline.statements)
    return {items[1].text for items in loops if items[0].text == "for" and len(items) > 1}


def _extend_chain(outline: Outline, chain: Chain, templates: list[Template]) -> CostedEdits:
    is_top_level = not chain.group.text
    if not chain.operands[0].sign:
        yield 2.5, insert_text("sign", chain.start, "-")
    yield 2.5, insert_text("off by one", chain.end, " + 1")
    yield 2.5, insert_text("off by one", chain.end, " - 1")
    if not (outline.is_octave or chain.operators or outline.is_scalar(chain.operands[0])):
        yield 1 if is_top_level else 4, insert_text("copy", chain.end, ".copy()")
    if is_top_level or chain.operators:
        yield from _apply_templates(outline, templates, chain.start, chain.end)


def _apply_templates(
    outline: Outline, templates: list[Template], start: int, end: int
) -> CostedEdits:
    for kind, edit_cost, python, octave in templates:
        if template := octave if outline.is_octave else python:
            prefix, _, suffix = template.partition("$")
            suffix = suffix.replace("$", outline.text[start:end])
            yield edit_cost, wrap_span(kind, start, end, prefix, suffix)


def _find_value_ends(outline: Outline, operand: Operand) -> Iterator[int]:
    """Yield each offset where `operand` is a complete value: after `X`, and `X.dot(theta)`."""
    is_value = operand.items[0].text in outline.variables
    for item, following in zip(operand.items, [*operand.items[1:], None], strict=True):
        is_value |= isinstance(item, Group)
        precedes_attribute = following and following.text == "." and item.text != "."
        if is_value and (not following or precedes_attribute):
            yield item.end


def insert_arguments(outline: Outline) -> CostedEdits:
    """Yield insertions of a variable or a usual option at the end of each call."""
    for operand in outline.operands:
        for name, call in pairwise(operand.items):
            if isinstance(call, Group) and call.text == "(":
                if not call.items or call.items[-1].text == ",":
                    arguments = list(outline.variables)
                else:
                    arguments = [f", {variable}" for variable in sorted(outline.unused_variables)]
                for argument in arguments:
                    yield 2, insert_text("argument", call.end - 1, argument)
                yield from _insert_options(outline, name.text, call)


def _insert_options(outline: Outline, function_name: str, call: Group) -> CostedEdits:
    separator = ", " if call.items else ""
    table = OCTAVE_ARGUMENTS if outline.is_octave else PYTHON_ARGUMENTS
    for kind, edit_cost, function_names, options in table:
        if function_name in function_names.split():
            for option in options.split("|"):
                if outline.is_octave or option.partition("=")[0] not in outline.get_text(call):
                    yield edit_cost, insert_text(kind, call.end - 1, separator + option)


def insert_return(outline: Outline) -> CostedEdits:
    """Yield a final `return` for Python that lacks one, first of every variable left unread."""
    text, last = outline.text, outline.statements[-1]
    if outline.is_octave:
        return
    if outline.get_text(last) == "return":
        offset, prefix = last.end, " "
    elif any(token.text == "return" for token in outline.tokens):
        return
    else:
        body_start = outline.statements[:2][-1].start
        indentation = text[text.rfind("\n", 0, body_start) + 1 : body_start]
        offset, prefix = len(text), f"\n{indentation}return "
    last_reads: dict[str, int] = {}
    last_writes: dict[str, int] = {}
    for operand in outline.operands:
        (last_writes if operand.is_target else last_reads)[operand.items[0].text] = operand.start
    unread = [name for name, start in last_writes.items() if last_reads.get(name, 0) < start]
    for rank, value in enumerate([", ".join(unread), *reversed(last_writes)]):
        yield 0.5 + rank / 10, insert_text("return", offset, prefix + value)


def insert_terms(outline: Outline, names: Collection[str]) -> CostedEdits:
    """Yield insertions of each of `names` as a term, factor, divisor or exponent."""
    times, matrix_times, power = (".*", "*", ".^") if outline.is_octave else ("*", "@", "**")
    operators = ("/", 4), (times, 4.5), (matrix_times, 5), ("-", 5), ("+", 5.5), (power, 6)
    discounts = dict.fromkeys(outline.unused_variables, UNUSED_VARIABLE_DISCOUNT)
    counters = _find_counters(outline)
    names = [name for name in names if name not in counters]
    for chain in filter(_accepts_terms, outline.chains):
        is_sum = any(operator.text in ("+", "-") for operator in chain.operators)
        defined = [name for name in names if outline.variables.get(name, 0) <= chain.start]
        for operand, name, (operator, cost) in product(chain.operands, defined, operators):
            discount: float = discounts.get(name, 0) + (1 if name in ("2", "m") else 0)
            suffix = f" {operator} {name}"
            if operand is not chain.operands[-1]:
                discount -= INNER_TERM_COST
            elif is_sum and operator in ("/", times):
                yield (
                    cost - discount,
                    wrap_span("missing", chain.start, chain.end, "(", f"){suffix}"),
                )
            yield cost - discount, insert_text("missing", operand.end, suffix)
        for name, (operator, cost) in product(defined, operators):
            discount = discounts.get(name, 0) + (1 if name == "1" else 0)
            yield cost + 0.5 - discount, insert_text("missing", chain.start, f"{name} {operator} ")


def _accepts_terms(chain: Chain) -> bool:
    """Return whether `chain` is a formula, not a target or one plain argument among several."""
    first = chain.operands[0]
    is_formula = bool(chain.operators) or first.items[0].text == "("
    return not first.is_target and (is_formula or len(chain.group.split_at_commas()) == 1)


def exclude_bias_from_square(outline: Outline) -> CostedEdits:
    """Yield edits that turn `theta.T @ theta` into `theta[1:].T @ theta[1:]`."""
    names = sorted(
        (operand.items[0] for operand in outline.operands if not operand.is_target),
        key=lambda name: name.start,
    )
    variables = [name for name in names if name.text in outline.variables]
    for first, second in pairwise(variables):
        if first.text == second.text and first.text not in outline.scalars:
            for index in BIAS_INDICES[outline.language]:
                ends = first.end, second.end
                yield 1.9, Edit("bias", tuple(Replacement(end, end, index) for end in ends))


def exclude_bias(outline: Outline, statement: Group, assignment: Item) -> CostedEdits:
    """Yield edits that turn `grad += c * theta` into `grad[1:] += c * theta[1:]`."""
    target = outline.text[statement.start : assignment.start].strip()
    target_uses: list[Operand] = []
    other_variables: list[Operand] = []
    for operand in outline.operands:
        name = outline.get_text(operand)
        if statement.start <= operand.start < statement.end and name in outline.variables:
            (target_uses if name == target else other_variables).append(operand)
    if assignment.text == "=" and len(target_uses) < 2:
        return
    for index, other in product(BIAS_INDICES[outline.language], other_variables):
        ends = [operand.end for operand in [*target_uses, other]]
        yield 2, Edit("bias", tuple(Replacement(end, end, index) for end in ends))
