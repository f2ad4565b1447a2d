"""Apply the package's own NumPy expressions to recorded values, within a budget.

A template is an expression from `idioms.toml` or `operands.py`. No user's text is compiled: it
supplies only names and numbers.
"""

import ast
import re
from collections.abc import Mapping
from functools import cache
from types import CodeType
from typing import Any

import numpy as np
lazy import scipy

# Costs count array entries. The budget allows 5,000 calls on small arrays, about 0.2 s of CPU
# time, or 30 calls on a million entries. It also bounds the memory of any one result.
SEARCH_BUDGET = 30_000_000
CALL_COST = 6000
TOKEN_CHECK_COST = 1000  # of rejecting a call without making it

_TOKEN = re.compile(
    r"[^\W\d]\w*"
    r"|(?:\d+\.\d+|\d+\.(?![*/^])|\.?\d+)(?:[eE][-+]?\d+)?"  # the dot in `2.*x` is the operator's
    r"|\*\*|//|\.[*/^]|\[:,?|[-+*/^@%<>:'\[]"
)

# A name or literal, or a template with an expression for each of its parameters
type Expression = str | tuple[str, Mapping[str, Expression]]


class Budget:
    """The work that one stage of a search may still do."""

    def __init__(self) -> None:
        self.remaining: float = SEARCH_BUDGET

    @property
    def is_exhausted(self) -> bool:
        return self.remaining < CALL_COST

    def spend(self, cost: float) -> bool:
        """Deduct `cost` and return True, or return False if less than that remains."""
        if not cost <= self.remaining:  # NaN too
            return False
        self.remaining -= cost
        return True


def split_tokens(code: str) -> list[str]:
    """Return the words, numbers and operators of `code`, in either language."""
    return _TOKEN.findall(code)


def apply_template(template: str, arguments: Mapping[str, Any], cost: str, budget: Budget) -> Any:
    """Return the numeric value of `template` on `arguments`, without axes of length 1.

    `cost` is a template for the work beyond reading the arguments. Returns None if the expression
    rejects the arguments, or if `budget` does not cover it.
    """
    if not budget.spend(CALL_COST):
        return None
    namespace = {"np": np, **arguments}
    if "scipy" in template:
        namespace["scipy"] = scipy
    try:
        size = max(map(np.size, arguments.values()))
        if not budget.spend(size + abs(float(eval(_compile_template(cost), namespace)))):
            return None
        return normalise_value(eval(_compile_template(template), namespace))
    except ArithmeticError, AttributeError, IndexError, RuntimeError, TypeError, ValueError:
        return None


def normalise_value(value: Any) -> Any:
    """Return `value` without axes of length 1, or None if it is not numeric.

    A 64-bit scalar becomes a Python number, which does not widen the type of an array.
    """
    try:
        array = np.asarray(value).squeeze()
    except ValueError:  # rows of different lengths
        return None
    if array.dtype.kind not in "biufc":
        return None
    return array.item() if not array.ndim and array.dtype in (np.int64, np.float64) else array


def format_expression(expression: Expression) -> str:
    """Return `expression` as Python source, with the parentheses that it needs."""
    return ast.unparse(_build_tree(expression))


def _build_tree(expression: Expression) -> ast.expr:
    if isinstance(expression, str):
        return ast.Name(expression)
    template, arguments = expression

    class Substitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return _build_tree(arguments.get(node.id, node.id))

    return Substitution().visit(ast.parse(template, mode="eval").body)


@cache
def find_names(template: str) -> tuple[str, ...]:
    """Return the distinct names that `template` reads, from left to right."""
    nodes = [node for node in ast.walk(ast.parse(template)) if isinstance(node, ast.Name)]
    return tuple(dict.fromkeys(node.id for node in sorted(nodes, key=lambda n: n.col_offset)))


@cache
def _compile_template(template: str) -> CodeType:
    return compile(template, "<template>", "eval")
