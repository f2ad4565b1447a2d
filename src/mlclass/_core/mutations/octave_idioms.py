"""Repairs that translate Octave left in a Python port."""

import re
from collections.abc import Iterator
from itertools import combinations, groupby, pairwise

from mlclass._core.mutations.costs import CostedEdits
from mlclass._core.source.edit import Edit, Replacement, replace_span
from mlclass._core.source.lexer import Language, tokenize
from mlclass._core.source.outline import Group, Item, Outline

SYMBOL_TRANSLATIONS = {".*": "*", "./": "/", ".^": "**", "'": ".T", ".'": ".T", "~=": "!="}
SYMBOL_TRANSLATIONS |= {"&&": "and", "||": "or"}
# fmt: off
NAME_TRANSLATIONS = {
    "length": "len", "numel": "np.size", "pinv": "np.linalg.pinv", "inv": "np.linalg.inv",
    "norm": "np.linalg.norm", "rand": "np.random.rand", "repmat": "np.tile", "math": "np",
    "true": "True", "false": "False", "double": "np.float64",
} | {name: f"np.{name}" for name in [
    "exp", "log", "sqrt", "sin", "mean", "std", "eye", "zeros", "ones", "reshape", "dot", "e", "pi",
]}
# fmt: on
MAX_PRODUCT_COUNT = 8  # of which subsets are tried; bounds them to 256
CONNECTIVES = frozendict({"and": "&", "or": "|", "&": "&", "|": "|"})
COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
EXPRESSION_DELIMITERS = frozenset({"=", "+=", ",", ":", "return", "if", "elif", "while"})
_LOOP_HEADER = re.compile(
    r"\bfor (\w+) *(?:=|\bin\b) *(\w+) *: *([^\s:#][^:#\n]*?) *(?::|$)", re.MULTILINE
)
# Two words in a row cannot be the operand of Python's %.
_COMMENT_START = re.compile(r"(^[ \t]*|[;:][ \t]*|[ \t](?=%+ *[A-Za-z]+ +[A-Za-z]))%", re.MULTILINE)
_BLOCK_END = re.compile(r"^[ \t]*end(for|if|while|function)?;?[ \t]*$", re.MULTILINE)


def translate_octave_syntax(text: str) -> str:
    """Return `text` with the Octave that Python cannot parse translated, if it has one meaning."""
    text = _BLOCK_END.sub("", _COMMENT_START.sub(r"\1#", text))
    text = _LOOP_HEADER.sub(r"for \1 in range(\2, \3 + 1):", text)
    if re.match(r"\s*def [^:]*\blambda\b", text):
        text = re.sub(r"\blambda\b(?! +\w)", "lambda_", text)
    symbols = tuple(
        Replacement(token.start, token.end, SYMBOL_TRANSLATIONS[token.text])
        for token in tokenize(text, Language.PYTHON)
        if token.text in SYMBOL_TRANSLATIONS
    )
    outline = Outline(Edit("leftover", symbols).apply(text), Language.PYTHON)
    indices = tuple(
        Replacement(group.start, group.end, _translate_indices(outline, group)[0])
        for group in outline.groups
        if _is_octave_slice(group) or _is_assigned_call(outline, group)
    )
    return Edit("leftover", indices).apply(outline.text)


def translate_octave_idioms(outline: Outline) -> Iterator[Edit]:
    """Yield translations of the Octave that parses as Python, but with another meaning or none."""
    for operand in outline.operands:
        name, *suffixes = operand.items
        if name.text in NAME_TRANSLATIONS and name.text not in outline.variables:
            yield replace_span("name", name.start, name.end, NAME_TRANSLATIONS[name.text])
        # The brackets of `f(...)` and `np.f(...)` come last; in anything longer, try the first.
        if suffixes and isinstance(group := suffixes[-1 if len(suffixes) < 4 else 0], Group):
            yield from _translate_call(outline, name, group)
    for chain in outline.chains:
        for base, exponent in pairwise(chain.operands):
            if re.fullmatch(r" *\*\* *(-1|\(-1\))", outline.text[base.end : exponent.end]):
                matrix = outline.get_text(base)
                argument = (
                    matrix if base.items == (base.items[0],) and matrix[0] == "(" else f"({matrix})"
                )
                yield replace_span("inverse", base.start, exponent.end, f"np.linalg.pinv{argument}")
    for group in outline.groups:
        if replacements := tuple(_bracket_conditions(group)):
            yield Edit("conditions", replacements)


def _bracket_conditions(group: Group) -> Iterator[Replacement]:
    """Yield what turns `a == 1 and b == 1` in `group` into `(a == 1) & (b == 1)`."""
    for _, run in groupby(group.items, lambda item: item.text in EXPRESSION_DELIMITERS):
        parts = [list(items) for _, items in groupby(run, lambda item: item.text in CONNECTIVES)]
        for part in parts if len(parts) > 1 else ():
            first, last = part[0], part[-1]
            if first.text in ("and", "or"):
                yield Replacement(first.start, first.end, CONNECTIVES[first.text])
            elif any(item.text in COMPARISONS for item in part):
                yield Replacement(first.start, first.start, "(")
                yield Replacement(last.end, last.end, ")")


def replace_elementwise_products(outline: Outline) -> CostedEdits:
    """Yield edits that write `@` for a `*` between arrays: for one, for all, then for subsets."""
    products = []
    for chain in outline.chains:
        has_array = False  # in the current term
        for left, operator, right in zip(
            chain.operands, chain.operators, chain.operands[1:], strict=False
        ):
            has_array = operator.text not in "+-" and (has_array or not outline.is_scalar(left))
            if operator.text == "*" and has_array and not outline.is_scalar(right):
                products.append(Replacement(operator.start, operator.end, "@"))
    counts = range(len(products), 1, -1) if len(products) <= MAX_PRODUCT_COUNT else [len(products)]
    yield from ((0.5, Edit("operator", (product,))) for product in products)
    for count in counts:
        for subset in combinations(sorted(products), count):
            yield 1.1 + 0.4 * (len(products) - count), Edit("operator", subset)


def _translate_call(outline: Outline, name: Item, group: Group) -> Iterator[Edit]:
    callee = outline.text[name.start : group.start]
    function_name = callee.rpartition(".")[2]
    arguments = [outline.text[start:end] for start, end in group.split_at_commas()]
    if callee in outline.variables and (group.text == "(" or "end" in outline.get_text(group)):
        for index in _translate_indices(outline, group):
            yield replace_span("round brackets", group.start, group.end, index)
    elif callee == "size" and arguments[1:] in (["1"], ["2"]):
        size = f"{arguments[0]}.shape[{int(arguments[1]) - 1}]"
        yield replace_span("name", name.start, group.end, size)
    elif callee == "range" and arguments:
        stop = arguments[:2][-1]
        count = re.sub(r" *[-+] *1$", "", stop)
        variants = count, f"{count} + 1", f"1, {count}", f"1, {count} + 1"
        for bounds in variants if len(arguments) < 3 else ():
            yield replace_span("off by one", group.start, group.end, f"({bounds})")
    elif function_name in ("zeros", "ones") and len(arguments) == 2:
        shapes = [outline.get_text(group)]
        if "1" in arguments:  # a vector may also be 1-D
            shapes += [argument for argument in arguments if argument != "1"]
        for shape in shapes:
            yield replace_span("shape", name.start, group.end, f"np.{function_name}({shape})")


def _is_octave_slice(group: Group) -> bool:
    texts = {item.text for item in group.items}
    return group.text == "(" and ":" in texts and "lambda" not in texts


def _is_assigned_call(outline: Outline, group: Group) -> bool:
    statements = (statement.items for statement in outline.statements)
    is_target = any(
        items[1:2] == (group,) and items[2].text == "=" for items in statements if items[2:]
    )
    return group.text == "(" and is_target


def _translate_indices(outline: Outline, group: Group) -> list[str]:
    """Return the Octave indices in `group` as Python, with variables 0-based and then 1-based."""

    def translate_index(index: str, variable_offset: str) -> str:
        first, colon, last = (part.strip() for part in index.partition(":"))
        if first.isdigit():
            first = "" if colon and first == "1" else str(int(first) - 1)
        elif first:
            first = "-1" if first == "end" else first + variable_offset
        return first + colon + re.sub(r"^end *", "", last)

    indices = [outline.text[start:end] for start, end in group.split_at_commas()]
    variants = (", ".join(translate_index(i, offset) for i in indices) for offset in ("", " - 1"))
    return [f"[{variant}]" for variant in dict.fromkeys(variants)]
