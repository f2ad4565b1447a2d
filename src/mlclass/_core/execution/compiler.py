"""The pipeline through which all of a user's Python is compiled.

A transform never computes anything itself. It replaces an operation with a call to a *hook*: an
object that the runtime puts in the builtins of user code. Inserted nodes take the location of the
code that they replace, so tracebacks and traces show the user's own lines.
"""

import ast
from collections.abc import Iterable
from pathlib import Path
from types import CodeType
from typing import Any

# A global of every module that holds user code, by which its frames are recognised.
USER_MODULE_MARKER = "__user_module__"
# The parser shares one instance of each, on which another library may have set a cyclic attribute.
SHARED_NODE_TYPES = (ast.expr_context, ast.operator, ast.boolop, ast.unaryop, ast.cmpop)


def compile_statements(
    statements: list[ast.stmt],
    file: Path,
    transforms: Iterable[ast.NodeTransformer],
    flags: int = 0,
) -> CodeType:
    """Return the code of `statements` after each of `transforms`, with `file` as its file name.

    `statements` are not modified. `flags` are those of the built-in compile().
    """
    tree = ast.Module(_copy_tree(statements), [])
    for transform in transforms:
        tree = transform.visit(tree)
    return compile(ast.fix_missing_locations(tree), file, "exec", flags, dont_inherit=True)


def _copy_tree(node: Any) -> Any:
    """Return a deep copy of `node`. Repair compiles every candidate, and deepcopy is too slow."""
    if isinstance(node, list):
        return [_copy_tree(item) for item in node]
    if not isinstance(node, ast.AST) or isinstance(node, SHARED_NODE_TYPES):
        return node
    duplicate = type(node).__new__(type(node))
    vars(duplicate).update({name: _copy_tree(value) for name, value in vars(node).items()})
    return duplicate


def build_hook_call(hook: str, method: str, replaced: ast.AST, *arguments: Any) -> ast.Call:
    """Return the node `hook.method(*arguments)`, at the location of the node `replaced`.

    An argument that is not an expression node becomes a constant.
    """
    nodes = [item if isinstance(item, ast.expr) else ast.Constant(item) for item in arguments]
    call = ast.Call(ast.Attribute(ast.Name(hook, ast.Load()), method, ast.Load()), nodes, [])
    return ast.fix_missing_locations(ast.copy_location(call, replaced))


def get_callee_name(node: ast.AST) -> str:
    """Return the name of the function or method that `node` calls, or "" if it is not a call."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""
