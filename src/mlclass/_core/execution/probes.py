"""The transform that shows a hook the values of one statement, each time that it runs."""

import ast
from typing import Any, NamedTuple

from mlclass._core.execution.compiler import build_hook_call

HOOK = "__probes__"


class Probe(NamedTuple):
    """What to observe of the statement on `line`: `variable` after it, or else its operands.

    The operands are the arguments of its calls, its formatted values and what it returns. Each goes
    to `HOOK.observe(key, value)`. Each execution ends with `HOOK.finish(key, value)`.
    """

    key: int
    line: int  # absolute
    variable: str | None


class ProbeTransform(ast.NodeTransformer):
    """Inserts the calls of `probe`. With `is_fragment`, the code is part of its statement."""

    def __init__(self, probe: Probe, is_fragment: bool = False) -> None:
        self.probe, self.is_fragment = probe, is_fragment

    def visit(self, node: ast.AST) -> Any:
        key, line, variable = self.probe
        if not (isinstance(node, ast.stmt) and (node.lineno == line or self.is_fragment)):
            return self.generic_visit(node)
        if not variable:
            _OperandTransform(key).visit(node)
        if self.is_fragment:
            return node
        if isinstance(node, ast.Return):
            node.value = build_hook_call(HOOK, "finish", node, key, node.value)
            return node
        value = ast.Name(variable, ast.Load()) if variable else None
        finish = ast.copy_location(
            ast.Expr(build_hook_call(HOOK, "finish", node, key, value)), node
        )
        if isinstance(node, ast.For):
            node.body.insert(0, finish)
            return node
        return [node, finish]


class _OperandTransform(ast.NodeTransformer):
    def __init__(self, key: int) -> None:
        self.key = key

    def visit(self, node: ast.AST) -> Any:
        match self.generic_visit(node):
            case ast.Call(args=items) | ast.Tuple(items, ast.Load()):
                items[:] = map(self._wrap, items)
            case ast.keyword() | ast.FormattedValue() | ast.Expr() as parent:
                parent.value = self._wrap(parent.value)
            case ast.BinOp(ast.Constant(str()), ast.Mod()) as operation:
                operation.right = self._wrap(operation.right)
        return node

    def _wrap(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Starred | ast.Slice | ast.Constant):
            return node
        return build_hook_call(HOOK, "observe", node, self.key, node)
