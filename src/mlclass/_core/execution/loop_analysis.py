"""Decide from the syntax which loops may be shortened. Each test errs towards running the loop."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mlclass._core.execution.compiler import get_callee_name
from mlclass._core.execution.plotting import AXES_3D_METHODS, AXES_METHODS

PLOT_FUNCTION = re.compile(
    "|".join(["(plot|draw|visuali[sz]e).*", "subplot", *AXES_METHODS, *AXES_3D_METHODS]),
    re.IGNORECASE,
)
GRID_FUNCTIONS = {"linspace", "arange"}
TEXT_FUNCTIONS = {"print", "format", "str"}
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def is_training_loop(loop: ast.For | ast.While) -> bool:
    """Return whether `loop` only counts: no value is computed from its counter.

    The counter may be tested, printed, plotted, and used to store a history.
    The counters of a while loop are the variables of its condition that its body assigns.
    """
    if isinstance(loop, ast.For):
        counters = _find_names(loop.target)
    else:
        counters = _find_names(loop.test) & _find_stored_names(loop.body)
    histories = {
        ast.unparse(node.value)
        for node in _walk(loop.body)
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    }

    def uses_counter(node: ast.AST, is_operand: bool) -> bool:
        match node:
            case ast.Name(name):
                return is_operand and name in counters
            case ast.Subscript(array, index):
                is_history = ast.unparse(array) in histories
                return not is_history and (uses_counter(index, True) or uses_counter(array, True))
            case ast.Call() if _is_plot(node) or get_callee_name(node) in TEXT_FUNCTIONS:
                return False
            case ast.Call():
                is_operand = get_callee_name(node) != "append"
            case ast.Assign() | ast.AugAssign():
                is_operand = not (_find_targets(node) or set()) & counters
        return any(uses_counter(child, is_operand) for child in ast.iter_child_nodes(node))

    return not any(uses_counter(statement, False) for statement in loop.body)


def find_drawn_nodes(module: ast.Module) -> set[ast.AST]:
    """Return the loops of `module`, and its calls that make a grid, whose values are only drawn."""
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    nodes: set[ast.AST] = set()
    scopes: list[ast.Module | ast.FunctionDef] = [module, *functions]
    for scope in scopes:
        statements = list(_list_statements(scope.body))
        live_names = _find_live_names(statements)
        if isinstance(scope, ast.FunctionDef):  # the caller sees a change to an argument
            live_names |= {argument.arg for argument in scope.args.args}
        loops = (node for node in statements if isinstance(node, ast.For))
        nodes.update(loop for loop in loops if _only_draws(loop, live_names))
        nodes.update(_find_drawn_grids(statements, live_names))
    return nodes


def _find_drawn_grids(statements: list[ast.stmt], live_names: set[str]) -> list[ast.AST]:
    """Return the calls that make a grid for a plot, unless other code relies on its length."""
    assignments = [
        statement
        for statement in statements
        if (targets := _find_targets(statement)) and not targets & live_names
    ]
    calls = [node for node in _walk(assignments) if get_callee_name(node) in GRID_FUNCTIONS]
    grids = [call for call in calls if isinstance(call, ast.Call) and len(call.args) == 3]
    in_grids = set(_walk(grids))
    headers = (statement.iter for statement in statements if isinstance(statement, ast.For))
    others = (node for node in _walk([*assignments, *headers]) if node not in in_grids)
    sizes = {ast.unparse(node) for node in others if isinstance(node, ast.Constant | ast.Name)}
    return [grid for grid in grids if ast.unparse(grid.args[2]) not in sizes]


def _only_draws(loop: ast.For, live_names: set[str]) -> bool:
    for statement in _list_statements(loop.body):
        if (targets := _find_targets(statement)) is not None:
            if targets & live_names or _extends_array(statement):
                return False
        elif not (isinstance(statement, ast.For | ast.If) or _is_plot_statement(statement)):
            return False
    return True


def _extends_array(statement: ast.stmt) -> bool:
    """Return whether `statement` joins more entries to the array that it assigns."""
    names = map(get_callee_name, ast.walk(statement))
    joins = any(name in ("append", "concatenate") or name.endswith("stack") for name in names)
    return joins and bool(_find_stored_names([statement]) & _find_reads(statement))


def _find_live_names(statements: list[ast.stmt]) -> set[str]:
    """Return the variables that reach anything but a plot, in any order of `statements`."""
    live_names: set[str] = set()
    sources: dict[str, set[str]] = defaultdict(set)
    for statement in statements:
        if _is_plot_statement(statement):
            continue
        reads = _find_reads(statement)
        if (targets := _find_targets(statement)) is None:
            live_names |= reads
        for target in targets or ():
            sources[target] |= reads
    pending = list(live_names)
    while pending:
        unvisited = sources[pending.pop()] - live_names
        live_names |= unvisited
        pending += unvisited
    return live_names


def _find_reads(statement: ast.stmt) -> set[str]:
    """Return the variables whose values `statement` reads, outside the statements of its body."""
    if isinstance(statement, SCOPES):
        parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
        return _find_names(statement) - _find_stored_names([statement]) - parameters
    if isinstance(statement, ast.Global | ast.Nonlocal):
        return set(statement.names)
    names: set[str] = set()
    pending = list(ast.iter_child_nodes(statement))
    while pending:
        match node := pending.pop():
            case ast.stmt() | ast.Attribute(ast.Name(), "shape" | "size"):
                pass
            case ast.Call(ast.Name("len"), [ast.Name()]):
                pass
            case ast.Name(name, ast.Load()):
                names.add(name)
            case _:
                pending += ast.iter_child_nodes(node)
    return names


def _find_targets(statement: ast.stmt) -> set[str] | None:
    """Return the variables that `statement` assigns, or None if it may do anything else."""
    if not isinstance(statement, ast.Assign | ast.AugAssign):
        return None
    pending: list[ast.expr] = (
        list(statement.targets) if isinstance(statement, ast.Assign) else [statement.target]
    )
    names = set()
    while pending:
        match pending.pop():
            case ast.Name(name):
                names.add(name)
            case ast.Subscript(value):
                pending.append(value)
            case ast.Tuple(elements) | ast.List(elements):
                pending += elements
            case _:
                return None
    return names


def _list_statements(nodes: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """Yield the statements in and under `nodes`, but not those of a function or a class."""
    for node in nodes:
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, (*SCOPES, ast.expr)):
            yield from _list_statements(ast.iter_child_nodes(node))


def _is_plot_statement(statement: ast.stmt) -> bool:
    """Return whether `statement` is a plot, whose result is kept only if it is a library's."""
    match statement:
        case ast.Expr(call) | ast.Assign(_, ast.Call(ast.Attribute()) as call):
            return _is_plot(call)
    return False


def _is_plot(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Name("plt" | "pyplot"), name)):
            return name != "imread"
    return bool(PLOT_FUNCTION.fullmatch(get_callee_name(node)))


def _walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (descendant for node in nodes for descendant in ast.walk(node))


def _find_stored_names(statements: list[ast.stmt]) -> set[str]:
    names = (node for node in _walk(statements) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _find_names(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}
