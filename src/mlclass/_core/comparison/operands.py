"""Enumerate the values that a Python statement may have passed to a library function.

The recorder sees a statement's variables, but not `x / step` in `np.round(x / step)`. The operands
are its inputs and literals, and the results of `OPERATIONS` on them. An operation is tried only if
the statement names it, and has its variables and operators in the same order.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlclass._core.comparison.templates import (
    TOKEN_CHECK_COST,
    Budget,
    Expression,
    apply_template,
    find_names,
    normalise_value,
    split_tokens,
)

# These bound the search: deeper or later operands are not tried.
MAX_DEPTH = 3
MAX_OPERAND_COUNT = 60
MAX_CODE_LENGTH = 4000

_NUMBER = r"(?:\d{1,18}\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COMMENT_OR_DOCSTRING = re.compile(r'#.*|"""[\s\S]*?"""')
_NUMBER_LIST = re.compile(rf"\[\s*-?{_NUMBER}(?:\s*,\s*-?{_NUMBER})+\s*\]")


@dataclass(frozen=True)
class Operation:
    """A `template` over `a` and perhaps `b`, tried if the statement has one of `terms`.

    `operator` holds the tokens that stand before the last operand.
    """

    template: str
    terms: tuple[str, ...]
    operator: tuple[str, ...] = ()
    cost: str = "0"

    @property
    def is_subscript(self) -> bool:
        return "[" in self.template

    @property
    def is_binary(self) -> bool:
        return "b" in find_names(self.template)


OPERATIONS = (
    *(Operation(f"a {sign} b", (sign,), (sign,)) for sign in "/*-+"),
    # Python's integers are unbounded, so the cost of a power grows with the exponent.
    Operation("a ** b", ("**",), ("**",), cost="1000 * b if type(a) is type(b) is int else 0"),
    Operation("a @ b", ("@",), ("@",), cost="a.size * (b.shape[1] if b.ndim > 1 else 1)"),
    Operation("-a", ("-",), ("-",)),
    Operation("a.T", ("T", "transpose")),
    Operation("a[:, b]", ("[:,",), ("[:,",), cost="np.size(b) * len(a)"),
    Operation("a[:, b:]", (":",), ("[:,",)),
    Operation("a[b:]", (":",), ("[",)),
    Operation("a[0:b]", (":",), ("[", "0", ":")),
    Operation("a[:b]", ("[:",), ("[:",)),
    Operation("a[b]", ("[",), ("[",), cost="np.size(b) * a[0].size"),
    Operation("a.ravel()", ("ravel", "flatten")),
    Operation("len(a)", ("len", "shape", "size")),
    Operation("np.abs(a)", ("abs", "absolute")),
    *(
        Operation(f"np.{name}(a)", (name,))
        for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "real", "max", "min")
    ),
    *(Operation(f"np.{name}(a)", (name,)) for name in ("sum", "mean")),
    *(Operation(f"np.{name}(a, axis=0)", (name,)) for name in ("sum", "mean")),
)


@dataclass(frozen=True, eq=False)
class Operand:
    """A `value` and the `expression` for it. `tokens` occur in the statement, in that order."""

    value: Any
    expression: Expression
    tokens: tuple[str, ...]


@dataclass(frozen=True)
class StatementTokens:
    """A Python statement without its comments, its tokens, and the `OPERATIONS` that it names."""

    code: str
    tokens: tuple[str, ...]
    operations: tuple[Operation, ...]
    input_names: frozenset[str]

    def contains(self, tokens: Sequence[str]) -> bool:
        """Return whether `tokens` occur in the statement in order, with no other input between."""
        remaining = iter(self.tokens)
        is_subsequence = all(token in remaining for token in tokens)
        return is_subsequence and self._join_inputs(tokens) in self._joined_inputs

    @cached_property
    def _joined_inputs(self) -> str:
        return self._join_inputs(self.tokens)

    def _join_inputs(self, tokens: Sequence[str]) -> str:
        return "".join(f"({token})" for token in tokens if token in self.input_names)


def read_statement(code: str, input_names: Iterable[str]) -> StatementTokens:
    """Return the tokens of the Python statement `code`, which reads `input_names`."""
    code = _COMMENT_OR_DOCSTRING.sub("", code)[:MAX_CODE_LENGTH]
    tokens = tuple(split_tokens(code))
    operations = tuple(o for o in OPERATIONS if not set(o.terms).isdisjoint(tokens))
    return StatementTokens(code, tokens, operations, frozenset(input_names))


def find_operands(statement: StatementTokens, inputs: Mapping[str, Any]) -> list[Operand]:
    """Return the `inputs` and literals of `statement`, then derived values, simplest first."""
    budget = Budget()
    leaves = itertools.chain(
        _generate_inputs(inputs, statement), _generate_literals(statement.code)
    )
    operands = list(itertools.islice(leaves, MAX_OPERAND_COUNT))
    start = 0
    for _ in range(MAX_DEPTH):
        derived = _generate_derived(operands[:start], operands[start:], statement, budget)
        start = len(operands)
        for operand in derived:
            if len(operands) >= MAX_OPERAND_COUNT:
                return operands
            if not any(_is_redundant(operand, other) for other in operands):
                operands.append(operand)
    return operands


def _is_redundant(operand: Operand, other: Operand) -> bool:
    return operand.tokens == other.tokens and np.array_equal(operand.value, other.value)


def _generate_inputs(inputs: Mapping[str, Any], statement: StatementTokens) -> Iterator[Operand]:
    for name, value in inputs.items():
        tokens = tuple(token for token in split_tokens(name) if token in statement.tokens)
        if tokens and (value := normalise_value(value)) is not None:
            yield Operand(value, name, tokens)


def _generate_literals(code: str) -> Iterator[Operand]:
    for text in dict.fromkeys(_NUMBER_LIST.findall(code)):
        numbers = [_parse_number(item.strip()) for item in text[1:-1].split(",")]
        yield Operand(np.array(numbers), f"np.array({numbers})", tuple(split_tokens(text)))
    for token in dict.fromkeys(split_tokens(_NUMBER_LIST.sub("", code))):
        if re.fullmatch(_NUMBER, token):
            yield Operand(_parse_number(token), token, (token,))
        elif token == "pi":
            yield Operand(np.pi, "np.pi", (token,))


def _parse_number(text: str) -> float:
    is_integer = re.fullmatch(r"-?\d{1,18}", text)
    return int(text) if is_integer else float(text)


def _generate_derived(
    older: list[Operand], newest: list[Operand], statement: StatementTokens, budget: Budget
) -> Iterator[Operand]:
    """Yield the result of each operation that takes at least one of the `newest` operands."""
    pairs = [*itertools.product(newest, older + newest), *itertools.product(older, newest)]
    for operation in statement.operations:
        for arguments in pairs if operation.is_binary else [(operand,) for operand in newest]:
            if result := apply_operation(operation, arguments, statement, budget):
                yield result


def apply_operation(
    operation: Operation, arguments: Sequence[Operand], statement: StatementTokens, budget: Budget
) -> Operand | None:
    """Return `operation` of `arguments`, or None if it fails or `statement` cannot contain it."""
    *first, last = arguments
    tokens = (*(first[0].tokens if first else ()), *operation.operator, *last.tokens)
    if not (budget.spend(TOKEN_CHECK_COST) and statement.contains(tokens)):
        return None
    operands = dict(zip("ab", arguments, strict=False))
    values = {name: operand.value for name, operand in operands.items()}
    if (value := apply_template(operation.template, values, operation.cost, budget)) is None:
        return None
    expressions = {name: operand.expression for name, operand in operands.items()}
    return Operand(value, (operation.template, expressions), tokens)
