"""Change how many iterations a user's loops and optimisers run.

One transform sends counting loops, iteration budgets and optimiser calls through the active
`IterationPolicy`. `IterationScale` lengthens them, to show whether a function's only fault is that
it stops early.
"""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from types import SimpleNamespace
from typing import Any

from mlclass._core.execution.compiler import build_hook_call, get_callee_name

HOOK = "__iterations__"
COUNTER_FUNCTIONS = {"range", "xrange", "arange", "trange", "tqdm"}
BUDGET_KEYWORDS = {"maxiter", "maxfun", "max_iter", "MaxIter"}
OPTIMISER_PREFIXES = ("minimize", "fmin_")

MIN_TRAINING_ITERATIONS = 20  # a shorter loop is not taken for an optimiser's


class IterationPolicy:
    """The default policy, which changes nothing. `used` says whether a subclass took effect."""

    used = False

    def limit_loop(self, counter: Iterable[Any]) -> Iterable[Any]:
        """Return what a loop iterates over in place of `counter`."""
        return counter

    def limit_budget(self, budget: Any) -> Any:
        """Return the value that replaces `budget`, the value of an option such as `maxiter`."""
        return budget

    def limit_optimiser(self, optimiser: Callable[..., Any]) -> Callable[..., Any]:
        """Return the function that is called in place of `optimiser`."""
        return optimiser


@dataclass
class IterationScale(IterationPolicy):
    """Multiplies iteration counts by `factor`. `used` says whether any optimiser ran."""

    factor: int = 1
    sizes: Collection[int] = ()  # of the data: a loop of such a length iterates over the data

    def limit_loop(self, counter: Iterable[Any]) -> Iterable[Any]:
        length = len(counter) if isinstance(counter, Sized) else 0
        if length < MIN_TRAINING_ITERATIONS or any(abs(length - size) < 2 for size in self.sizes):
            return counter
        self.used = True
        # Repeating the counter, not extending it, keeps it in bounds for any history it indexes.
        return chain.from_iterable(repeat(counter, self.factor))

    def limit_budget(self, budget: Any) -> Any:
        if not isinstance(budget, int):
            return budget
        self.used = True
        return budget * self.factor


# The hook object: it holds the methods of the active policy.
hook = SimpleNamespace(policy=IterationPolicy())


def _activate_policy(policy: IterationPolicy) -> None:
    hook.policy, hook.limit_loop = policy, policy.limit_loop
    hook.limit_budget, hook.limit_optimiser = policy.limit_budget, policy.limit_optimiser


_activate_policy(hook.policy)


@contextmanager
def apply_iteration_policy(policy: IterationPolicy) -> Iterator[None]:
    """Apply `policy` to the user code that runs inside the block."""
    previous_policy = hook.policy
    _activate_policy(policy)
    try:
        yield
    finally:
        _activate_policy(previous_policy)


class IterationLimitTransform(ast.NodeTransformer):
    """Sends counting loops, budgets and optimiser calls through the active policy."""

    def visit_For(self, node: ast.For) -> ast.stmt:
        self.generic_visit(node)
        if get_callee_name(node.iter) in COUNTER_FUNCTIONS:
            node.iter = build_hook_call(HOOK, "limit_loop", node.iter, node.iter)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if get_callee_name(node).startswith(OPTIMISER_PREFIXES):
            node.func = build_hook_call(HOOK, "limit_optimiser", node.func, node.func)
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.keyword:
        self.generic_visit(node)
        if node.arg in BUDGET_KEYWORDS:
            node.value = build_hook_call(HOOK, "limit_budget", node.value, node.value)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        for index, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
            if isinstance(key, ast.Constant) and key.value in BUDGET_KEYWORDS:
                node.values[index] = build_hook_call(HOOK, "limit_budget", value, value)
        return node
