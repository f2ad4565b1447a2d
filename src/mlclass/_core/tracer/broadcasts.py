"""Detect an (n, 1) operand that meets an (n,) operand, which the trace's squeezed values hide."""

import ast
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from mlclass._core.execution.compiler import get_callee_name

type Shape = tuple[int, ...]

ELEMENTWISE_FUNCTIONS = {
    "abs", "exp", "expit", "log", "log1p", "sigmoid", "sqrt", "square", "tanh",
    "add", "subtract", "multiply", "divide", "equal", "maximum", "minimum",
}  # fmt: skip


def find_square_broadcast(code: str, variables: Mapping[str, Any]) -> tuple[str, str] | None:
    """Return the source of a column and of a 1-D array that `code` broadcasts to a square.

    `code` is one statement, and `variables` are the values in scope before it runs.
    """
    for operands in _find_operand_pairs(code):
        by_shape = {_infer_shape(node, variables): node for node in operands}
        for shape, vector in by_shape.items():
            if shape and len(shape) == 1 and shape[0] > 1 and (*shape, 1) in by_shape:
                return ast.unparse(by_shape[*shape, 1]), ast.unparse(vector)
    return None


@cache
def _find_operand_pairs(code: str) -> list[list[ast.expr]]:
    with suppress(SyntaxError):
        tree = ast.parse(f"{code} pass" if code.endswith(":") else code)
        return [pair for pair in map(_get_elementwise_operands, ast.walk(tree)) if len(pair) == 2]
    return []


def _get_elementwise_operands(node: ast.AST) -> list[ast.expr]:
    """Return the operands of `node` if it is an element-wise operation, and otherwise none."""
    match node:
        case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
            return [left, right]
        case ast.Compare(left, _, [right]):
            return [left, right]
        case ast.UnaryOp(_, operand):
            return [operand]
        case ast.Call(args=arguments) if get_callee_name(node) in ELEMENTWISE_FUNCTIONS:
            return arguments
    return []


def _infer_shape(node: ast.expr, variables: Mapping[str, Any]) -> Shape | None:
    """Return the shape of `node`, or None if only evaluating it would tell."""
    match node:
        case ast.Constant():
            return ()
        case ast.Name(name):
            value = variables.get(name)
            is_numeric = type(value) is np.ndarray or isinstance(value, int | float | np.number)
            return getattr(value, "shape", ()) if is_numeric else None
        case ast.Attribute(operand, "T"):
            shape = _infer_shape(operand, variables)
            return shape and shape[::-1]
        case (
            ast.BinOp(left, ast.MatMult(), right)
            | ast.Call(ast.Attribute(_, "dot"), [left, right])
            | ast.Call(ast.Attribute(left, "dot"), [right])
        ):
            left_shape, right_shape = _infer_shape(left, variables), _infer_shape(right, variables)
            return (*left_shape[:-1], *right_shape[1:]) if left_shape and right_shape else None
        case ast.Call(ast.Attribute(operand, "ravel" | "flatten"), []):
            shape = _infer_shape(operand, variables)
            return shape and (math.prod(shape),)
    if vector := _get_column_source(node):
        shape = _infer_shape(vector, variables)
        return (*shape, 1) if shape and len(shape) == 1 else None
    return _infer_elementwise_shape(node, variables)


def _get_column_source(node: ast.expr) -> ast.expr | None:
    """Return `x` if `node` is `x.reshape(m, 1)` or `x[:, None]`, in any spelling."""
    match node:
        case ast.Call(
            ast.Attribute(operand, "reshape"),
            [_, ast.Constant(1)] | [ast.Tuple([_, ast.Constant(1)])],
        ):
            return operand
        case ast.Subscript(
            operand,
            ast.Tuple(
                [ast.Slice(None, None, None), ast.Constant(None) | ast.Attribute(_, "newaxis")]
            ),
        ):
            return operand
    return None


def _infer_elementwise_shape(node: ast.expr, variables: Mapping[str, Any]) -> Shape | None:
    shapes = [_infer_shape(operand, variables) for operand in _get_elementwise_operands(node)]
    known_shapes = [shape for shape in shapes if shape is not None]
    with suppress(ValueError):
        return np.broadcast_shapes(*known_shapes) if shapes and known_shapes == shapes else None
    return None
