"""Enumerate the functions of a module, and find which of them each one calls."""

import ast
from collections.abc import Iterable, Iterator

from mlclass._core.execution.loader import Module
from mlclass._core.source.python_ast import (
    FunctionNode,
    ImportNode,
    find_bound_names,
    find_operations,
    get_last_name,
    list_nodes,
)
from mlclass.grader.discovery.call_sites import find_call_sites
from mlclass.grader.discovery.candidates import Candidate, get_defaults
from mlclass.grader.discovery.definitions import find_definitions
from mlclass.grader.discovery.templates import has_computation


def find_candidates(module: Module) -> Iterator[Candidate]:
    """Yield the functions and methods of `module`. The last definition of a name counts.

    The function that draws a lesson's slider is left out: `mlclass start` wrote it.
    """
    sliders = find_call_sites(module).get("create_slider", [])
    plot_names = {get_last_name(argument) for site in sliders for argument in site.call.args[:1]}
    for name, (*_, last) in module.definitions.items():
        if name in plot_names:
            continue
        if isinstance(last, ast.ClassDef):
            methods = {node.name: node for node in last.body if isinstance(node, ast.FunctionDef)}
            for method in methods.values():
                if not method.name.startswith("__"):
                    yield Candidate(module, method.name, method, method.lineno, last)
        elif node := resolve_function(module, last) or wrap_library_sigmoid(name, last):
            yield Candidate(module, name, node, last.lineno)
            if node is last and isinstance(node, ast.FunctionDef):
                yield from find_nested_candidates(node, module)


def find_nested_candidates(outer: ast.FunctionDef, module: Module) -> Iterator[Candidate]:
    """Yield the functions defined inside `outer`, with its variables as their globals.

    If `outer` has parameters, wrappers are left out. So are all nested functions if it first
    rebinds a parameter, or sets a variable other than by a simple assignment.
    """
    inner = {node.name: node for node in outer.body if isinstance(node, ast.FunctionDef)}
    if not inner:
        return
    parameters = get_defaults(outer).keys()
    last_start = max(node.lineno for node in inner.values())
    has_simple_preamble = all(
        isinstance(statement, ast.Assign | ast.Expr | ast.FunctionDef | ImportNode)
        and not find_bound_names(statement) & parameters
        for statement in outer.body
        if statement.lineno < last_start
    )
    scope = Module(module.source, module.project, outer)
    for name, node in inner.items():
        is_gradable = not parameters or (has_simple_preamble and has_computation(node))
        if (
            is_gradable
            and name not in module.definitions
            and "Nonlocal" not in find_operations(node)
        ):
            yield Candidate(scope, name, node, node.lineno)


def resolve_function(module: Module, statement: ast.stmt) -> FunctionNode | None:
    """Return the def or lambda that `statement` binds, through `a = b` and `np.vectorize(b)`."""
    value = getattr(statement, "value", statement)
    if isinstance(value, ast.Call) and get_last_name(value.func) == "vectorize" and value.args:
        value = value.args[0]
    if isinstance(value, ast.Name):
        values = [getattr(node, "value", node) for node, _ in find_definitions(module, value.id)]
        return next((node for node in values[::-1] if isinstance(node, FunctionNode)), None)
    return value if isinstance(value, FunctionNode) else None


def wrap_library_sigmoid(name: str, statement: ast.stmt) -> ast.Lambda | None:
    """Return an equivalent lambda if `statement` gives SciPy's `expit` the new `name`.

    No other course function has a counterpart in a library with the same signature.
    """
    if isinstance(statement, ast.ImportFrom):
        sources = [alias.name for alias in statement.names if alias.asname == name]
    else:
        sources = [get_last_name(getattr(statement, "value", statement))]
    if sources != ["expit"] or name == "expit":
        return None
    node = ast.parse("lambda z, /: expit(z)", mode="eval").body
    assert isinstance(node, ast.Lambda)
    return ast.increment_lineno(node, statement.lineno - 1)


def find_callee_ids(caller: Candidate, candidates: Iterable[Candidate]) -> tuple[str, ...]:
    """Return the ids of the `candidates` that `caller` reaches or contains."""
    return tuple(
        other.id
        for other in candidates
        if other.node is not caller.node
        and (other.node in caller.reachable or other.node in list_nodes(caller.node))
    )
