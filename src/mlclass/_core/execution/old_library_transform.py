"""The transform that sends a user's code through the hooks of old_libraries.py and old_calls.py."""

import ast
import builtins
import copy
from typing import Any

import numpy as np

from mlclass._core.execution import old_calls
from mlclass._core.execution.compiler import build_hook_call, get_callee_name
from mlclass._core.execution.old_libraries import (
    HOOK,
    LIBRARIES,
    MOVED_MODULES,
    NUMPY_INTERNALS,
    NUMPY_REMOVED,
    REMOVED,
    RENAMED,
    SCIPY_EXPORTS,
)

TEMPORARY_NAME = "__assigned_value__"
RETRIED_ERRORS = ("IndexError", "TypeError", "ValueError")
MOVED_NAMES = [name.rpartition(".")[2] for name in MOVED_MODULES]
CHANGED_NAMES = frozenset({*RENAMED, *REMOVED, *MOVED_NAMES, "append", "collections", "get_cmap"})
MATH_NAMES = old_calls.ADAPTERS["math"].keys()  # NumPy's functions of these names have not changed


class OldLibraryTransform(ast.NodeTransformer):
    """Sends each operation whose behaviour has changed through this module."""

    def __init__(self, divides_integers: bool) -> None:
        self.divides_integers = divides_integers
        self.missing_names: set[str] = set()  # that a library's `import *` may no longer bind
        self.counters: set[str] = set()  # variables that only loops over a range assign

    def visit_Module(self, node: ast.Module) -> ast.AST:
        nodes = list(ast.walk(node))
        self.counters = _find_counters(nodes)
        imports = (child for child in nodes if isinstance(child, ast.ImportFrom))
        modules = {child.module for child in imports if child.names[0].name == "*"}
        if has_numpy := not modules.isdisjoint(["numpy", "pylab", "matplotlib.pylab"]):
            self.missing_names |= {*RENAMED, *NUMPY_REMOVED}
        if "scipy" in modules:
            self.missing_names |= {*RENAMED, *SCIPY_EXPORTS, *(() if has_numpy else np.__all__)}
        if self.missing_names:
            names = (child for child in nodes if isinstance(child, ast.Name))
            self.missing_names -= {name.id for name in names if isinstance(name.ctx, ast.Store)}
            self.missing_names -= {child.arg for child in nodes if isinstance(child, ast.arg)}
            self.missing_names -= vars(builtins).keys()
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.missing_names or not isinstance(node.ctx, ast.Load):
            return node
        evaluate = ast.Lambda(ast.arguments(), node)
        return build_hook_call(HOOK, "resolve_name", node, node.id, evaluate)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if self.divides_integers and isinstance(node.op, ast.Div):
            return build_hook_call(HOOK, "divide", node, node.left, node.right)
        match node:
            case ast.BinOp(ast.Constant(str()), ast.Mod(), values):
                return build_hook_call(HOOK, "format_values", node, node.left, values)
            case ast.BinOp(left, ast.Mult(), right) if any(map(_is_negative_int, (left, right))):
                return build_hook_call(HOOK, "multiply", node, left, right)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        if node.level or (node.module or "").partition(".")[0] not in LIBRARIES:
            return node
        has_moved = node.module in MOVED_MODULES or str(node.module).startswith(NUMPY_INTERNALS)
        has_moved &= node.names[0].name != "*"
        changed = [alias for alias in node.names if has_moved or alias.name in CHANGED_NAMES]
        node.names = [alias for alias in node.names if alias not in changed]
        statements: list[ast.stmt] = [node] if node.names else []
        for alias in changed:
            value = build_hook_call(HOOK, "import_attribute", node, node.module, alias.name)
            target = ast.Name(alias.asname or alias.name, ast.Store())
            statements.append(ast.copy_location(ast.Assign([target], value), node))
        return statements

    def visit_Assign(self, node: ast.Assign) -> Any:
        """Adapt `a[i] = value` only once it has failed, so that a loop runs at full speed."""
        match node:
            case ast.Assign([ast.Subscript() as target], value) if not _has_call(target):
                temporary = ast.Assign([ast.Name(TEMPORARY_NAME, ast.Store())], self.visit(value))
                node.value = ast.Name(TEMPORARY_NAME, ast.Load())
                return [ast.copy_location(temporary, node), self._build_retry(node)]
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if isinstance(node.target, ast.Subscript) and not _has_call(node):
            return self._build_retry(node)
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return node
        test = build_hook_call(HOOK, "make_writable", node, ast.Name(node.target.id, ast.Load()))
        return _build_try(node, ast.If(test, [node], [ast.Raise()]))

    def _build_retry(self, node: ast.Assign | ast.AugAssign) -> ast.stmt:
        """Return `node`, which has no call, with its adapted form as the handler of its errors."""
        if isinstance(node, ast.Assign):
            [target] = node.targets
        else:
            target, node.value = node.target, self.visit(node.value)
        assert isinstance(target, ast.Subscript)
        self.generic_visit(target)
        wrapper = build_hook_call(HOOK, "AssignmentTarget", target, target.value)
        target = copy.replace(target, value=wrapper)
        changes = {"targets": [target]} if isinstance(node, ast.Assign) else {"target": target}
        adapted = copy.replace(node, **changes)
        return _build_try(node, adapted)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        is_on_scipy = isinstance(node.value, ast.Name) and node.value.id in ("scipy", "sp")
        if isinstance(node.ctx, ast.Load) and (node.attr in CHANGED_NAMES or is_on_scipy):
            return build_hook_call(HOOK, "get_attribute", node, node.value, node.attr)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        match node:
            case ast.Call(ast.Attribute(_, "limit_optimiser"), [optimiser]):
                node.args = [self._adapt_callee(optimiser)]
                return node
        node.func = self._adapt_callee(node.func)
        node.args = list(map(self.visit, node.args))
        node.keywords = list(map(self.visit, node.keywords))
        match node:
            case ast.Call(ast.Name("float" | "int"), [argument], []):
                return build_hook_call(HOOK, "convert_scalar", node, node.func, argument)
        return node

    def _adapt_callee(self, callee: ast.expr) -> ast.expr:
        name = get_callee_name(ast.Call(callee))
        is_numpy_math = name in MATH_NAMES and ast.unparse(callee).startswith("np.")
        callee = self.visit(callee)
        if name == "fft":
            return build_hook_call(HOOK, "resolve_fft", callee, callee)
        if old_calls.may_be_adapted(name) and not is_numpy_math:
            return build_hook_call(old_calls.HOOK, "adapt_function", callee, callee, name)
        return callee

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """Leave `items.append(x)` alone. The `append` that pandas had returned its result."""
        match node.value:
            case ast.Call(ast.Attribute(_, "append") as method) as call:
                method.value = self.visit(method.value)
                call.args = list(map(self.visit, call.args))
                return node
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        may_be_float = self._may_be_float(node.slice)
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = build_hook_call(HOOK, "AssignmentTarget", node, node.value)
        elif any(map(_is_new_axis, getattr(node.slice, "elts", []))):
            node.value = build_hook_call(HOOK, "convert_series", node, node.value)
        elif may_be_float and isinstance(node.ctx, ast.Load):
            return build_hook_call(HOOK, "get_item", node, node.value, node.slice)
        return node

    def _may_be_float(self, index: ast.AST) -> bool:
        """Return False if `index` cannot hold a float, so that most subscripts need no hook."""
        match index:
            case ast.Constant(value):
                return isinstance(value, float)
            case ast.Name(name):
                return name not in self.counters
            case ast.Div() | ast.Attribute() | ast.Subscript():
                return True
            case ast.Call():
                return get_callee_name(index) not in ("int", "len")
            case ast.Compare():
                return False
        return any(map(self._may_be_float, ast.iter_child_nodes(index)))


def _find_counters(nodes: list[ast.AST]) -> set[str]:
    """Return the variables that, among `nodes`, only loops over a range assign."""
    loops = (node for node in nodes if isinstance(node, ast.For | ast.comprehension))
    targets = {loop.target for loop in loops if _is_range(loop.iter)}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    others = {n.id for n in names if isinstance(n.ctx, ast.Store) and n not in targets}
    others |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return {name.id for name in names if name in targets} - others


def _is_range(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Attribute(_, "limit_loop" | "count_loop" | "sample_loop"), [items, *_]):
            return _is_range(items)
    return get_callee_name(node) in ("range", "xrange")


def _is_negative_int(node: ast.expr) -> bool:
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(int())):
            return True
    return False


def _has_call(node: ast.AST) -> bool:
    """Return whether evaluating `node` again might repeat a side effect."""
    return any(isinstance(child, ast.Call | ast.NamedExpr | ast.Yield) for child in ast.walk(node))


def _build_try(statement: ast.stmt, retry: Any) -> ast.stmt:
    """Return `try: statement`, with `retry` as the handler of RETRIED_ERRORS."""
    errors = ast.Tuple([ast.Name(name, ast.Load()) for name in RETRIED_ERRORS])
    handler = ast.copy_location(ast.ExceptHandler(errors, None, [retry]), statement)
    return ast.copy_location(ast.Try([statement], [handler], [], []), statement)


def _is_new_axis(index: ast.expr) -> bool:
    match index:
        case ast.Attribute(_, "newaxis") | ast.Constant(None):
            return True
    return False
