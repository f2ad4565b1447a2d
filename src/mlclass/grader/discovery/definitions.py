"""Resolve a name to the learner's statements that define it, following imports."""

import ast
from collections.abc import Collection
from typing import Any

from mlclass._core.execution.loader import Module
from mlclass._core.source.python_ast import FunctionNode, ImportNode, find_free_names

type Definition = tuple[Any, Module]  # a statement or a lambda, and the module that holds it


def find_definitions(
    module: Module,
    name: str,
    attributes: Collection[str] = (),
    visited: set[tuple[Module, str]] | None = None,
) -> list[Definition]:
    """Return the definitions that give `name` its value in `module`.

    If `name` is an imported module, return those of its `attributes`. `visited` breaks import
    cycles.
    """
    visited = set() if visited is None else visited
    if (module, name) in visited:
        return []
    visited.add((module, name))
    statements = module.definitions.get(name)
    if statements and not isinstance(statements[-1], ImportNode):
        return [(node, module) for node in select_effective_statements(name, statements)]
    definitions = []
    for statement in statements[-1:] if statements else module.star_imports:
        assert isinstance(statement, ImportNode)
        for dotted_name, level, members in list_import_targets(statement, name, attributes):
            path = module.locate_import(dotted_name, level)
            if path and (imported := module.project.load_module(path)):
                for member in sorted(members):
                    definitions += find_definitions(imported, member, attributes, visited)
    return definitions


def select_effective_statements(name: str, statements: list[ast.stmt]) -> list[Any]:
    """Return the last of the `statements` that bind `name`, and the one before if it reads that."""
    last = statements[-1]
    if isinstance(value := getattr(last, "value", None), ast.Lambda):
        return [value]
    reads_previous = name in find_free_names(last) and not isinstance(
        last, ast.FunctionDef | ast.ClassDef
    )
    return statements[-2:] if reads_previous else [last]


def list_import_targets(
    statement: ImportNode, name: str, attributes: Collection[str]
) -> list[tuple[str, int, Collection[str]]]:
    """Return `(module name, level, members)` for each source of `name` that `statement` allows."""
    imported = statement.names[0].name
    if isinstance(statement, ast.Import):
        return [(imported, 0, attributes)]
    source, level = statement.module or "", statement.level
    if imported == "*":
        return [(source, level, {name})]
    return [(source, level, {imported}), (f"{source}.{imported}".lstrip("."), level, attributes)]


def find_variable_module(module: Module, name: str) -> Module | None:
    """Return the module whose top-level code assigns `name`, unless it is a function or class."""
    definitions = find_definitions(module, name)
    if any(isinstance(node, FunctionNode | ast.ClassDef) for node, _ in definitions):
        return None
    if name in module.variables:
        return module
    return next((owner for _, owner in definitions if name in owner.variables), None)
