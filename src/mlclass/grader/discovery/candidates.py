"""A learner's Python function, and what its syntax tree and its call sites say about it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from mlclass._core.execution.loader import Module, Project
from mlclass._core.execution.recorded_calls import RecordedCall
from mlclass._core.source.python_ast import (
    FunctionNode,
    ImportNode,
    filter_names,
    find_free_names,
    find_literals,
    find_operations,
    get_last_name,
    list_nodes,
    walk_evaluated,
)
from mlclass._course.registry import SPECS_BY_KEY
from mlclass.grader.discovery.call_sites import CallSite, find_call_sites
from mlclass.grader.discovery.definitions import find_definitions, find_variable_module
from mlclass.grader.discovery.files import find_data_files
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.discovery.templates import has_computation, is_blank_template, is_lab

STARTER_DRIVER_IMPORTS = {"Lesson"}  # what the drivers from `mlclass start` import
STARTER_STUB_NAMES = {spec.name for spec in SPECS_BY_KEY.values() if spec.origin == "homework"}
MAX_UNPACKED_COUNT = 9  # bounds the parameters that a literal index into *args can imply


@dataclass(frozen=True, eq=False)
class Candidate:
    """A function, lambda or method under one of its names. Its caches last for the process."""

    module: Module
    name: str
    node: FunctionNode
    line: int
    owner: ast.ClassDef | None = None
    exercises: frozenset[str] = frozenset()  # those that its file seems to belong to
    recorded_calls: Sequence[RecordedCall] = ()  # made by the learner's scripts
    recorded_callee_calls: Sequence[RecordedCall] = ()  # that it made when they ran

    @property
    def id(self) -> str:
        return f"{self.module.path}:{self.qualified_name}"

    @property
    def qualified_name(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner else self.name

    @cached_property
    def parameters(self) -> dict[str, ast.expr | None]:
        """The default of each parameter but `self`, or None if it has no default."""
        pairs = [*get_defaults(self.node).items(), *dict.fromkeys(self.unpacked_varargs).items()]
        decorators = map(get_last_name, getattr(self.node, "decorator_list", []))
        return dict(pairs[1:] if self.owner and "staticmethod" not in decorators else pairs)

    @cached_property
    def unpacked_varargs(self) -> list[str]:
        """A name for each entry of *args that it is passed or reads, as in `X, y = args`."""
        varargs = getattr(self.node.args.vararg, "arg", None)
        calls = self.recorded_calls[:1] if varargs else ()
        count = sum(name.startswith("*") for call in calls for name in call.variables)
        for node in list_nodes(self.node):
            match node:
                case ast.Assign([ast.Tuple(targets)], ast.Name(name)) if name == varargs:
                    count = max(count, len(targets))
                case ast.Subscript(ast.Name(name), ast.Constant(int(index))) if name == varargs:
                    count = max(count, index + 1)
        return [f"*{index}" for index in range(min(count, MAX_UNPACKED_COUNT))]

    @cached_property
    def methods(self) -> dict[str, ast.FunctionDef]:
        """The methods of its class, including those inherited from the learner's classes."""
        base_names = [get_last_name(base) for base in self.owner.bases] if self.owner else []
        bases = [node for name in base_names for node, _ in find_definitions(self.module, name)]
        members = (member for cls in [*bases, self.owner] for member in getattr(cls, "body", []))
        return {member.name: member for member in members if isinstance(member, ast.FunctionDef)}

    @cached_property
    def call_sites(self) -> list[CallSite]:
        """Its calls in its own module, and in those where its name means no other function."""

        def refers_to_candidate(module: Module) -> bool:
            if definitions := [node for node, _ in find_definitions(module, self.name)]:
                return self.node in definitions
            return module.path.parent == self.module.path.parent

        return [
            site
            for module in load_modules(self.module.project)
            if (sites := find_call_sites(module).get(self.name))
            if module is self.module or refers_to_candidate(module)
            for site in sites
        ]

    @cache  # noqa: B019
    def find_arguments(self, parameter: str) -> list[tuple[ast.expr, CallSite]]:
        """Return the expression passed for `parameter` at each call site that sets it."""
        calls = ((site.bind_arguments(list(self.parameters)), site) for site in self.call_sites)
        return [(arguments[parameter], site) for arguments, site in calls if parameter in arguments]

    @cache  # noqa: B019
    def find_uses(self, parameter: str) -> list[ast.AST]:
        """Return the parent node of each occurrence of `parameter`."""
        return [
            node
            for node in list_nodes(self.node)
            if any(getattr(child, "id", "") == parameter for child in ast.iter_child_nodes(node))
        ]

    @cached_property
    def reachable(self) -> dict[ast.AST, Module]:
        """Its own definition, then all that it uses or is passed, transitively."""
        reached: dict[ast.AST, Module] = {}
        stack = [*self.find_function_arguments(), (self.node, self.module)]
        while stack:
            node, module = stack.pop()
            if node in reached:
                continue
            reached[node] = module
            attributes = {
                child.attr for child in list_nodes(node) if isinstance(child, ast.Attribute)
            }
            for name in sorted(find_free_names(node)):
                stack += find_definitions(module, name, attributes)
            if node in self.methods.values():
                stack += [
                    (method, module) for name, method in self.methods.items() if name in attributes
                ]
        return reached

    def find_function_arguments(self) -> list[tuple[ast.AST, Module]]:
        """Return the learner's functions that are passed to it, by each parameter's first call."""
        return [
            (node, module)
            for parameter in self.parameters
            for argument, site in self.find_arguments(parameter)[:1]
            if not site.is_local(argument)
            for node, module in find_definitions(site.module, getattr(argument, "id", ""))
            if isinstance(node, FunctionNode)
        ]

    @cached_property
    def features(self) -> StaticFeatures:
        imports = [
            statement
            for node, module in self.reachable.items()
            for name in find_free_names(node)
            for statement in module.definitions.get(name, [])[-1:]
            if isinstance(statement, ImportNode)
        ]
        used = set().union(*map(find_operations, [*self.reachable, *imports])) - self.module.locals
        used |= {
            node.module for node in imports if isinstance(node, ast.ImportFrom) and node.module
        }
        if self.module.source.divides_integers and "Div" in used:
            used.add("FloorDiv")
        callees = list(self.reachable)[1:]
        return StaticFeatures(
            self.name,
            self.module.path,
            frozenset(used),
            tuple(literal for node in self.reachable for literal in find_literals(node)),
            find_module_data_files(self.module),
            own_operations=frozenset(find_operations(self.node) - self.module.locals),
            parameters=tuple(self.parameters),
            has_computation=has_computation(self.node),
            is_lab=is_lab(self.module.source.lines),
            is_blank_template=is_blank_template(self.node, self.module.source.lines),
            ignores_parameter=not all(map(self.find_uses, self.parameters)),
            calls_learner_code=any(
                isinstance(node, FunctionNode | ast.ClassDef) for node in callees
            ),
            requires_course_signature=self.is_starter_function,
        )

    @property
    def is_starter_function(self) -> bool:
        """Whether a driver from `mlclass start` calls it, or it replaces a stub beside one."""
        if any(is_starter_driver(site.module) for site in self.call_sites):
            return True
        if self.owner or isinstance(self.node, ast.Lambda) or self.name not in STARTER_STUB_NAMES:
            return False
        path = self.module.path
        modules = load_modules(self.module.project) if path.stem == self.name else [self.module]
        return any(m.path.parent == path.parent and is_starter_driver(m) for m in modules)

    @cached_property
    def free_variables(self) -> dict[str, set[Module]]:
        """The globals and attributes of `self` that it reads, with the modules that hold each."""
        variables: dict[str, set[Module]] = {}
        for node, module in self.reachable.items():
            is_definition = isinstance(node, FunctionNode | ast.ClassDef)
            if not (is_definition or filter_names(list_nodes(node), ast.Store) & module.locals):
                continue
            for name in sorted(find_free_names(node)):
                if owner := find_variable_module(module, name):
                    entries = [f"{name}[{key}]" for key in find_string_keys(node, name)]
                    for variable in entries or [name]:
                        variables.setdefault(variable, set()).update({module, owner})
        return variables | {name: set() for name in self.find_attributes(ast.Load)}

    @cache  # noqa: B019
    def find_attributes(self, context: type) -> list[str]:
        """Return, as `self.name`, the attributes used in `context`: ast.Load or ast.Store."""
        return [
            f"self.{node.attr}"
            for method in self.methods.values()
            if method in self.reachable
            for node in list_nodes(method)
            if isinstance(node, ast.Attribute) and type(node.ctx) is context
            if get_last_name(node.value) == "self" and node.attr not in self.methods
        ]

    @cache  # noqa: B019
    def find_aliases(self, name: str) -> list[str]:
        """Return the learner's other names for the parameter or attribute `name`."""
        passed = [value for value, site in self.find_arguments(name) if not site.is_local(value)]
        values = filter(None, [self.find_initial_value(name), *passed])
        return list(filter(None, map(get_last_name, values)))

    @cache  # noqa: B019
    def find_initial_value(self, attribute: str) -> ast.expr | None:
        """Return the expression that the constructor assigns to `attribute`, as in `self.X`."""
        for node in list_nodes(self.methods["__init__"]) if "__init__" in self.methods else []:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == attribute:
                return node.value
        return None

    @cached_property
    def returns_value(self) -> bool:
        if isinstance(self.node, ast.Lambda):
            return True
        body = (node for statement in self.node.body for node in walk_evaluated(statement))
        return any(isinstance(node, ast.Return) and node.value for node in body)

    @property
    def has_redefined_callee(self) -> bool:
        """Whether a function that it calls is defined before it, and again after it."""
        return any(
            isinstance(statements[-1], ast.FunctionDef)
            and statements[0].lineno < self.line < statements[-1].lineno
            for name in find_free_names(self.node)
            if (statements := self.module.definitions.get(name))
        )

    @cached_property
    def context_calls(self) -> set[str]:
        """The names called by the code that may prepare its data: its directory and its callers."""
        directory, callers = self.module.path.parent, {site.module for site in self.call_sites}
        modules = (
            module
            for module in load_modules(self.module.project)
            if module.path.parent == directory or module in callers
        )
        return set().union(*map(find_call_sites, modules))


@cache
def load_modules(project: Project) -> list[Module]:
    """Return the readable modules of `project`."""
    return list(filter(None, map(project.load_module, dict.fromkeys(project.files))))


@cache
def find_module_data_files(module: Module) -> frozenset[str]:
    """Return the stems of the course's data files that `module` names.

    The 2022 labs reuse those files, but divide their functions differently, so they have none.
    """
    return find_data_files(() if is_lab(module.source.lines) else find_literals(module.tree))


@cache
def is_starter_driver(module: Module) -> bool:
    """Return whether `module` is a driver script written by `mlclass start`."""
    return any(
        alias.name in STARTER_DRIVER_IMPORTS
        for node in list_nodes(module.tree)
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("mlclass")
        for alias in node.names
    )


def get_defaults(function: FunctionNode) -> dict[str, ast.expr | None]:
    """Return the default of each named parameter of `function`, or None if it has no default."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    pairs = zip(
        [*positional, *arguments.kwonlyargs], [*defaults, *arguments.kw_defaults], strict=True
    )
    return {parameter.arg: default for parameter, default in pairs}


def find_string_keys(function: ast.AST, name: str) -> list[str]:
    """Return the strings with which `function` subscripts `name`: "X" for `data["X"]`."""
    keys = (
        getattr(node.slice, "value", None)
        for node in list_nodes(function)
        if isinstance(node, ast.Subscript) and get_last_name(node.value) == name
    )
    return [key for key in keys if isinstance(key, str)]
