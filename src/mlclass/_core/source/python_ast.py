"""Queries on Python syntax trees: what they bind, read and compute.

Docstrings, annotations and the names of local variables affect no result. Cached results are
shared, so callers must not modify them.
"""

import ast
import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

# Plain unions, since `isinstance` does not accept a `type` alias.
FunctionNode = ast.FunctionDef | ast.Lambda
ImportNode = ast.Import | ast.ImportFrom

RANGE_FUNCTIONS = {"arange", "linspace", "logspace"}
# Together these bound the length of a range that `find_literals` evaluates.
MAX_RANGE_ARGUMENT, MIN_RANGE_STEP = 200, 1e-2
FUNCTION_WRAPPERS = {"frompyfunc", "jit", "njit", "partial", "vectorize"}
# Calls that may initialise a constant: they are fast and have no side effects.
PURE_FUNCTIONS = FUNCTION_WRAPPERS | {
    "LabelBinarizer", "OneHotEncoder", "ParamSpec", "PolynomialFeatures", "PorterStemmer",
    "RandomState", "StandardScaler", "TypeVar", "abs", "arange", "array", "asarray", "compile",
    "default_rng", "dict", "exp", "eye", "finfo", "float", "float64", "getLogger", "identity",
    "int", "len", "linspace", "list", "log", "logspace", "mat", "matrix", "namedtuple", "ones",
    "pow", "range", "reshape", "sqrt", "tuple", "zeros",
}  # fmt: skip


def flatten_statements(
    statements: Iterable[ast.stmt],
    evaluate_condition: Callable[[ast.expr], bool | None] = lambda condition: None,
) -> Iterator[ast.stmt]:
    """Yield `statements`, replacing each `if`, `try` and `with` by the statements inside it.

    Where `evaluate_condition` returns None, both branches are yielded, the more likely one last.
    """
    for statement in statements:
        if isinstance(statement, ast.If):
            condition = evaluate_condition(statement.test)
            if condition is not True:
                yield from flatten_statements(statement.orelse, evaluate_condition)
            if condition is not False:
                yield from flatten_statements(statement.body, evaluate_condition)
        elif isinstance(statement, ast.Try):
            handlers = [node for handler in statement.handlers for node in handler.body]
            main_path = [*statement.body, *statement.orelse, *statement.finalbody]
            yield from flatten_statements([*handlers, *main_path], evaluate_condition)
        elif isinstance(statement, ast.With):
            yield from flatten_statements(statement.body, evaluate_condition)
        elif isinstance(statement, ImportNode):
            for alias in statement.names:  # separately, so that a missing name affects no other
                yield type(statement)(**{**vars(statement), "names": [alias]})
        else:
            yield statement


def assigns_data(statement: ast.stmt) -> bool:
    """Return whether `statement` assigns a value that is not a function or another name."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call) and get_last_name(value.func) in FUNCTION_WRAPPERS:
        return False
    return value is not None and not isinstance(value, ast.Name | ast.Lambda)


def is_pure(expression: ast.expr) -> bool:
    """Return whether evaluating `expression` calls only PURE_FUNCTIONS."""
    calls = (node for node in walk_evaluated(expression) if isinstance(node, ast.Call))
    return all(get_last_name(call.func) in PURE_FUNCTIONS for call in calls)


def is_definition(statement: ast.stmt) -> bool:
    """Return whether the only effect of `statement` is to bind names."""
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return statement.value is None or is_pure(statement.value)
    return isinstance(statement, ImportNode | ast.FunctionDef | ast.ClassDef)


def walk_evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and its descendants, without entering function definitions."""
    yield node
    if not isinstance(node, FunctionNode):
        for child in ast.iter_child_nodes(node):
            yield from walk_evaluated(child)


def get_last_name(node: ast.AST) -> str:
    """Return "exp" for the `node` of both `exp` and `np.exp`, or "" for any other kind of node."""
    return getattr(node, "attr", getattr(node, "id", ""))


@cache
def find_bound_names(statement: ast.stmt) -> set[str]:
    """Return the names that `statement` binds, or assigns elements of."""
    if isinstance(statement, ImportNode):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    evaluated_nodes = list(walk_evaluated(statement))
    containers = [node.value for node in _filter_element_targets(evaluated_nodes)]
    return filter_names(evaluated_nodes, ast.Store) | filter_names(containers, ast.Load)


@cache
def list_nodes(tree: ast.AST) -> list[ast.AST]:
    """Return the nodes of `tree`, breadth first, without docstrings and annotations."""
    queue = [tree]
    for node in queue:  # grows
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        for child in ast.iter_child_nodes(node):
            is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if not is_docstring and child not in annotations:
                queue.append(child)
    return queue


@cache
def find_free_names(tree: ast.AST) -> set[str]:
    """Return the module-level and built-in names that the definition `tree` reads."""
    if isinstance(tree, ast.ClassDef):
        return {name for node in [*tree.bases, *tree.body] for name in find_free_names(node)}
    tree_nodes = list_nodes(tree)
    local_names = {node.arg for node in tree_nodes if isinstance(node, ast.arg)}
    if isinstance(tree, FunctionNode):
        local_names |= filter_names(tree_nodes, ast.Store) - find_declared_globals(tree)
        for node in tree_nodes[1:]:
            if isinstance(node, ast.FunctionDef | ImportNode):
                local_names |= find_bound_names(node)
    return filter_names(tree_nodes, ast.Load) - local_names


def filter_names(candidates: Iterable[ast.AST], context: type[ast.expr_context]) -> set[str]:
    """Return the identifiers of the Name nodes in `candidates` that have `context`."""
    return {n.id for n in candidates if isinstance(n, ast.Name) and type(n.ctx) is context}


@cache
def find_declared_globals(tree: ast.AST) -> set[str]:
    """Return the names in the `global` statements of `tree`."""
    declarations = (node for node in list_nodes(tree) if isinstance(node, ast.Global))
    return {name for declaration in declarations for name in declaration.names}


@cache
def find_operations(tree: ast.AST) -> set[str]:
    """Return the free names, attributes, imports and node types (Pow, GtE, For) of `tree`.

    "Subscript=" stands for an assignment to a constant index, as in `a[0] = 0`.
    """
    tree_nodes = list_nodes(tree)
    result = {type(node).__name__ for node in tree_nodes} | find_free_names(tree)
    result |= {node.attr for node in tree_nodes if isinstance(node, ast.Attribute)}
    result |= {node.name for node in tree_nodes if isinstance(node, ast.alias)}
    if any(type(node.slice) is ast.Constant for node in _filter_element_targets(tree_nodes)):
        result.add("Subscript=")
    return result


@cache
def find_literals(tree: ast.AST) -> list[Any]:
    """Return the numbers and strings in `tree`, and as tuples its ranges and lists of numbers."""
    values: list[Any] = []
    for node in list_nodes(tree):
        if isinstance(node, ast.Constant) and type(node.value) in (int, float, str):
            values.append(node.value)
        elif isinstance(node, ast.Call) and get_last_name(node.func) in RANGE_FUNCTIONS:
            with contextlib.suppress(ValueError, TypeError, ArithmeticError):
                arguments = [ast.literal_eval(argument) for argument in node.args]
                largest, step = max(map(abs, arguments)), abs(arguments[-1])
                if largest <= MAX_RANGE_ARGUMENT and step >= MIN_RANGE_STEP:
                    values.append(tuple(getattr(np, get_last_name(node.func))(*arguments).tolist()))
        elif isinstance(node, ast.List | ast.Tuple) and len(node.elts) > 2:
            # A column vector is written as a list of lists.
            elements = [(getattr(row, "elts", None) or [row])[0] for row in node.elts]
            numbers = tuple(getattr(element, "value", None) for element in elements)
            if all(type(number) in (int, float) for number in numbers):
                values.append(numbers)
    return values


def _filter_element_targets(candidates: Iterable[ast.AST]) -> list[ast.Subscript]:
    return [n for n in candidates if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store]
