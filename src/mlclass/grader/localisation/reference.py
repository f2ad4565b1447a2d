"""Trace the plain body of a course function, with each of its subexpressions as a value.

A learner names other intermediate results than we do, so each operation of the body is assigned to
a temporary variable before it is traced. The decorators are left out: they compute other values.
"""

import ast
import inspect
import itertools
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from mlclass._core.source.python import parse_python_text
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.source.statements import StatementTable
from mlclass._core.tracer.events import MAX_ITERATIONS
from mlclass._core.tracer.graph import Trace
from mlclass.common.validation import validate_arguments
from mlclass.grader.localisation.tracing import trace_call
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.task import Task

TEMPORARY_PREFIX = "subexpression"
# Not negations, which would confirm a wrong sign or a reversed comparison
OPERATIONS = (ast.BinOp, ast.Call, ast.Compare, ast.Subscript)
# These evaluate their operands later, repeatedly or not at all.
LAZY_EXPRESSIONS = (
    ast.Lambda, ast.IfExp, ast.BoolOp, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp,
)  # fmt: skip

_tables: dict[Path, StatementTable] = {}  # of the expanded bodies, by their file names


@lru_cache(8)
def trace_reference(task: Task, case: TestCase) -> Trace:
    """Return the trace of the course function of `task` on `case`.

    It is empty if that function is random, since its values then say nothing of another run's.
    """
    if task.behaviour.is_random:
        return Trace([], [], [])
    # An optimiser's steps would match no learner's, and are slow without their decorators.
    function = expand_function(inspect.unwrap(case.spec.function), not task.behaviour.trains)
    call = case.spec.bind(*case.arguments.values())
    assert isinstance(call, partial)
    keywords = {name: case.roles[role] for role, name in case.sampling.keywords.items()}
    validated = validate_arguments()(function)  # which converts them by its annotations
    with np.errstate(all="ignore"):
        return trace_call(lambda: validated(*call.args, **call.keywords | keywords), _tables.get)


def is_slow(task: Task) -> bool:
    """Return whether a solution of `task` runs an optimiser or a long loop."""
    if task.behaviour.trains:
        return True
    return any(v.iteration >= MAX_ITERATIONS for v in trace_reference(task, task.main_case).values)


@cache
def expand_function(body: FunctionType, expands_callees: bool) -> Callable[..., Any]:
    """Return a copy of `body` that assigns each subexpression to a variable.

    If `expands_callees`, it calls such copies of the other course functions.
    """
    (definition,) = ast.parse(inspect.getsource(body)).body
    assert isinstance(definition, ast.FunctionDef)
    definition.decorator_list = []
    text = ast.unparse(ast.fix_missing_locations(SubexpressionTransform().visit(definition)))
    file = Path(f"<expanded {body.__module__}.{body.__name__}>")
    _tables[file] = build_python_table(parse_python_text(text, file))
    namespace = dict(body.__globals__)
    for name in body.__code__.co_names if expands_callees else ():
        callee = inspect.unwrap(namespace.get(name, object))
        if isinstance(callee, FunctionType) and callee.__module__.startswith("mlclass.ex"):
            namespace[name] = expand_function(callee, expands_callees)
    exec(compile(text, file, "exec"), namespace)
    return namespace[body.__name__]


class SubexpressionTransform(ast.NodeTransformer):
    """Precedes each simple statement with an assignment for each operation inside it."""

    def __init__(self) -> None:
        self.numbers = itertools.count(1)
        self.assignments: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Assign() | ast.Expr() | ast.Return() | ast.AugAssign() if node.value:
                self.assignments = []
                if isinstance(node, ast.AugAssign):
                    node.value = self.extract_operation(node.value)
                else:
                    self.extract_operands(node.value)
                return [*self.assignments, node]
            case ast.expr():
                return node
        return self.generic_visit(node)

    def extract_operands(self, node: ast.AST) -> None:
        """Replace each operation below `node` with a temporary variable."""
        for field, child in () if isinstance(node, LAZY_EXPRESSIONS) else ast.iter_fields(node):
            if isinstance(child, list):
                child[:] = map(self.extract_operation, child)
            elif isinstance(child, ast.AST):
                setattr(node, field, self.extract_operation(child))

    def extract_operation(self, node: Any) -> Any:
        """Return a temporary variable for `node` if it is an operation, and otherwise `node`."""
        self.extract_operands(node)
        if not isinstance(node, OPERATIONS):
            return node
        name = f"{TEMPORARY_PREFIX}{next(self.numbers)}"
        self.assignments.append(ast.Assign([ast.Name(name, ast.Store())], node))
        return ast.Name(name, ast.Load())
