"""The call expressions in a submission's modules."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from mlclass._core.execution.loader import Module
from mlclass._core.source.python_ast import (
    FunctionNode,
    filter_names,
    find_bound_names,
    find_operations,
    get_last_name,
    list_nodes,
)

LOOP_TYPES = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp)


@dataclass(frozen=True, eq=False)
class CallSite:
    module: Module
    call: ast.Call
    ancestors: tuple[ast.AST, ...]  # innermost first

    @property
    def is_in_loop(self) -> bool:
        return any(isinstance(node, LOOP_TYPES) for node in self.ancestors)

    @property
    def uses_result(self) -> bool:
        return not isinstance(self.ancestors[0], ast.Expr)

    def is_local(self, argument: ast.expr) -> bool:
        """Return whether `argument` is a local variable of the calling function."""
        callers = (node for node in self.ancestors if isinstance(node, FunctionNode))
        name = getattr(argument, "id", "")
        return any(name in filter_names(list_nodes(caller), ast.Store) for caller in callers)

    def bind_arguments(self, parameters: list[str]) -> dict[str, ast.expr]:
        """Return the expression that the call passes for each of `parameters` that it sets."""
        keywords = {keyword.arg: keyword.value for keyword in self.call.keywords if keyword.arg}
        return dict(zip(parameters, self.call.args, strict=False)) | keywords

    def find_argument_operations(self, argument: ast.expr) -> set[str]:
        """Return the operations in `argument`, and in the assignments to its variables."""
        variables = {node.id for node in list_nodes(argument) if isinstance(node, ast.Name)}
        assignments = (
            node
            for node in list_nodes(self.module.tree)
            if isinstance(node, ast.Assign) and find_bound_names(node) & variables
        )
        return find_operations(argument).union(*map(find_operations, assignments))


@cache
def find_call_sites(module: Module) -> dict[str, list[CallSite]]:
    """Return every call in `module`, by the last component of the name that it calls."""
    sites = defaultdict(list)
    queue: list[tuple[ast.AST, tuple[ast.AST, ...]]] = [(module.tree, ())]
    for node, ancestors in queue:  # breadth first: the loop extends the queue
        if isinstance(node, ast.Call):
            sites[get_last_name(node.func)].append(CallSite(module, node, ancestors))
        queue += [(child, (node, *ancestors)) for child in ast.iter_child_nodes(node)]
    return dict(sites)
