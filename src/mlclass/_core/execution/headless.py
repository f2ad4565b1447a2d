"""The transform that lets a script run with no display, no network and its data files moved.

The calls that it inserts go to the `ScriptRuntime` of script_runner.py.
"""

import ast
import builtins
import re
from collections.abc import Container
from typing import Any

from mlclass._core.execution.compiler import build_hook_call, get_callee_name
from mlclass._core.execution.imports import is_stubbed
from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.source.python import PythonSource

HOOK = "__runtime__"
FILE_READERS = re.compile(r"load\w*|read\w*|open|genfromtxt|fromfile|imread")
PYLAB_IMPORTS = "from numpy import *; from numpy.linalg import *; from numpy.random import *"


class HeadlessTransform(ast.NodeTransformer):
    def __init__(self, source: PythonSource, stubbed_libraries: Container[str]) -> None:
        self.source, self.stubbed_libraries = source, stubbed_libraries
        self.statement_depth = self.try_depth = 0

    def visit(self, node: ast.AST) -> Any:
        """Transform `node` and, if it is a statement, let the runtime skip it when it raises."""
        if not isinstance(node, ast.stmt):
            return super().visit(node)
        is_try = isinstance(node, ast.Try)
        self.statement_depth += 1
        self.try_depth += is_try
        result = super().visit(node)
        self.try_depth -= is_try
        self.statement_depth -= 1
        body = result if isinstance(result, list) else [result]
        if result is not node:
            for statement in body:
                for child in ast.walk(statement):
                    ast.copy_location(child, node)
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_nested_block = self.statement_depth and hasattr(node, "body")
        if self.try_depth or is_docstring or is_nested_block:
            return body
        return _wrap_in_handler(body, node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        module = node.module or ""
        if file := self.source.run_targets.get(node.lineno):
            return ast.Expr(build_hook_call(HOOK, "run_file", node, str(file)))
        if module == "__future__":  # a notebook may have it in any cell
            return ast.Pass()
        if node.names[0].name != "*" or not is_stubbed(module, self.stubbed_libraries):
            return node
        # A stub cannot list its names, so every name that is still undefined becomes a stub.
        nodes = (child for statement in self.source.statements for child in ast.walk(statement))
        names = {child.id for child in nodes if isinstance(child, ast.Name)} - set(vars(builtins))
        imports = ast.parse(PYLAB_IMPORTS).body if module.endswith("pylab") else []
        return [*imports, ast.Expr(build_hook_call(HOOK, "define_stubs", node, tuple(names)))]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = get_callee_name(node)
        if is_submission_name(name) or name == "grade":
            is_executor = name == "submit" and node.args  # of concurrent.futures
            return node if is_executor else ast.copy_location(ast.Constant(None), node)
        if FILE_READERS.fullmatch(name) and node.args and not isinstance(node.args[0], ast.Starred):
            node.args[0] = build_hook_call(HOOK, "locate_data_file", node.args[0], node.args[0])
        return node


def _wrap_in_handler(body: list[ast.stmt], original: ast.stmt) -> ast.stmt:
    """Return `try: body`, with `except Exception: if not __runtime__.should_skip(): raise`."""
    test = ast.If(build_hook_call(HOOK, "should_skip", original), [ast.Pass()], [ast.Raise()])
    handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [test])
    for child in ast.walk(handler):
        child.lineno = child.end_lineno = original.lineno  # type: ignore[attr-defined]
        child.col_offset = child.end_col_offset = 0  # type: ignore[attr-defined]
    return ast.copy_location(ast.Try(body, [handler], [], []), original)
