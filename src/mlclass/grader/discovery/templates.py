"""Tell the code that a template supplies from the code that a learner has written."""

import ast
import re
from collections.abc import Sequence

from mlclass._core.source.python_ast import (
    FunctionNode,
    find_operations,
    get_last_name,
    list_nodes,
)

# Operations that no template has, and almost every solution has
COMPUTATION = re.compile(
    r"MatMult|Pow|Div|FloorDiv|BitXor|Sub|Compare|AugAssign|\w*(dot|sum|inv|rand|sigm|pow)\w*"
    r"|matmul|exp|expit|log|mean|std|argm..|minimize|fmin\w*|eye|svd|identity|vander|solve|lstsq"
    r"|norm|multiply|square|outer|round|where|permutation|choice|shuffle|sample|fit|predict|sub"
)
# The comments around each region that the 2022 labs leave for the learner to fill in
REGION_MARKER = re.compile(r"\s*#+ *(START|END) (CODE HERE|SOLUTION)")


def is_lab(lines: Sequence[str]) -> bool:
    """Return whether `lines` are those of a lab of the 2022 course."""
    return any(map(REGION_MARKER.match, lines))


def is_blank_template(function: FunctionNode, lines: Sequence[str]) -> bool:
    """Return whether `function` has marked regions in `lines`, and only placeholders in them."""
    region_lines: set[int] = set()
    is_inside = False
    for number, line in enumerate(
        lines[function.lineno : function.end_lineno], function.lineno + 1
    ):
        if marker := REGION_MARKER.match(line):
            is_inside = marker[1] == "START"
        if is_inside:
            region_lines.add(number)
    statements = (node for node in list_nodes(function) if isinstance(node, ast.stmt))
    return bool(region_lines) and all(
        is_placeholder(statement) for statement in statements if statement.lineno in region_lines
    )


def is_placeholder(statement: ast.stmt) -> bool:
    """Return whether `statement` is a loop's header, `pass`, or has None or ... for its value."""
    value = getattr(statement, "value", None)
    is_empty = isinstance(value, ast.Constant) and value.value in (None, ...)
    return is_empty or isinstance(statement, ast.For | ast.Pass)


def has_computation(function: FunctionNode) -> bool:
    """Return whether `function` holds mathematics or a constant. Templates only test shapes."""
    body = function.body if isinstance(function, ast.FunctionDef) else [function.body]
    queue: list[ast.AST] = list(body)
    loaded = {
        node.id
        for node in list_nodes(function)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    for node in queue:  # breadth first: the loop extends the queue
        match node:
            case ast.Compare() if find_operations(node) & {"ndim", "dtype"}:
                continue
            case ast.Assign([ast.Name(name)], ast.Constant(float(value))) if name not in loaded:
                if value % 1:
                    return True
            case ast.Assign([ast.Subscript(slice=ast.Name() | ast.BinOp())], ast.Constant(1)):
                return True
        operation = get_last_name(node.func) if isinstance(node, ast.Call) else type(node).__name__
        if COMPUTATION.fullmatch(operation):
            return True
        queue += ast.iter_child_nodes(node)
    return False
