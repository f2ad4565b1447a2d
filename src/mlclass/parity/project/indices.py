"""Find the parameters and outputs that hold indices, from how the .m code uses them.

Variables are joined into groups by copies, equality tests, and the arguments and results of calls.
A group holds indices if one of its members is a subscript, the index result of a function such as
`find`, or named as an index. A variable that is assigned a count is never one.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, product
from pathlib import Path

from mlclass._core.source.octave_expressions import Expression
from mlclass._core.source.octave_parser import (
    OctaveStatement,
    get_assignment_targets,
    parse_octave_file,
)
from mlclass.parity.project.functions import OctaveProject, ProjectFunction, group_statements

INDEX_NAME = re.compile(r"(?i).*(idx|index|indices)")
# For each library function, the first of its outputs that is an index. The later ones are too.
FIRST_INDEX_OUTPUTS = frozendict(
    dict.fromkeys(["find", "ind2sub", "sub2ind", "randperm", "lookup", "strfind"], 0)
    | dict.fromkeys(["min", "max", "sort", "sortrows", "unique", "ismember", "intersect"], 1)
)
COUNTING_FUNCTIONS = frozenset({"columns", "length", "nnz", "numel", "rows", "size", "sum"})
SEED = (None, "")  # joined to each variable that is known to be an index

type Variable = tuple[ProjectFunction | Path | None, str]  # its function or script, and its name
type Link = tuple[Variable, Variable | None]


def find_index_groups(
    project: OctaveProject, drivers: Sequence[Path], handles: Collection[Variable]
) -> dict[Variable, int]:
    """Return a group number for each variable of `project` and its `drivers` that is an index.

    `handles` are the parameters that hold functions, whose arguments are no subscripts.
    """
    scopes: dict[ProjectFunction | Path, Sequence[OctaveStatement]] = {
        function: function.statements for function in project.functions
    }
    for driver in drivers:
        program = parse_octave_file(driver)
        header = None if program.is_script or not program.statements else program.statements[0]
        scopes[driver] = group_statements(program)[header]
    links = [
        link for item in scopes.items() for link in _Scope(*item, project, handles).find_links()
    ]
    counts = {left for left, right in links if right is None}
    groups: dict[Variable, set[Variable]] = {}
    for left, right in links:
        if right and right != SEED and counts.isdisjoint((left, right)):
            merged = groups.get(left, {left}) | groups.get(right, {right})
            groups.update(dict.fromkeys(merged, merged))
    seeds = [left for left, right in links if right == SEED and left not in counts]
    return {
        variable: number
        for number, seed in enumerate(seeds)
        for variable in groups.get(seed, {seed})
    }


class _Scope:
    """The `statements` of a function or a script, `owner`, and the variables in them."""

    def __init__(
        self,
        owner: ProjectFunction | Path,
        statements: Sequence[OctaveStatement],
        project: OctaveProject,
        handles: Collection[Variable],
    ) -> None:
        self.owner, self.project = owner, project
        self.file = owner if isinstance(owner, Path) else owner.file
        roots = chain.from_iterable(s.expressions for s in statements if s.keyword != "function")
        self.nodes = [node for root in roots for node in root.walk()]
        assignments = [node for node in self.nodes if node.kind == "assignment"]
        values = (node for node in assignments if node.children[1].text != "@")
        targets = chain.from_iterable(map(get_assignment_targets, values))
        names = {*getattr(owner, "parameters", ()), *chain.from_iterable(map(_list_names, targets))}
        self.names = {name for name in names if (owner, name) not in handles}

    def find_links(self) -> Iterator[Link]:
        """Yield each variable with one that it is joined to, or with None if it is a count."""
        yield from (((self.owner, name), SEED) for name in self.names if INDEX_NAME.fullmatch(name))
        for node in self.nodes:
            match node.kind, node.text:
                case "binary", "==":
                    yield from zip(*map(self._list_variables, node.children), strict=False)
                case "index", _:
                    yield from self._link_arguments(node.children[0].text, node.children[1:])
                case "assignment", "=":
                    yield from self._link_targets(get_assignment_targets(node), node.children[1])

    def _link_arguments(self, name: str, arguments: Sequence[Expression]) -> Iterator[Link]:
        others: list[Variable] = []
        if name in self.names:
            others = [SEED] * len(arguments)
        elif callee := self.project.resolve_name(name, self.file):
            others = [(callee, parameter) for parameter in callee.parameters]
        for argument, other in zip(arguments, others, strict=False):
            yield from product(self._list_variables(argument), [other])

    def _link_targets(self, targets: Sequence[Expression], value: Expression) -> Iterator[Link]:
        name = value.children[0].text if value.kind == "index" else ""
        callee = self.project.resolve_name(name, self.file)
        for position, target in enumerate(targets):
            sources: list[Variable | None] = [*self._list_variables(value)]
            if callee and position < len(callee.outputs):
                sources.append((callee, callee.outputs[position]))
            elif position >= FIRST_INDEX_OUTPUTS.get(name, len(targets)):
                sources.append(SEED)
            elif name in COUNTING_FUNCTIONS:
                sources.append(None)
            yield from product(self._list_variables(target), sources)

    def _list_variables(self, node: Expression) -> list[Variable]:
        return [(self.owner, name) for name in _list_names(node) if name in self.names]


def _list_names(node: Expression) -> list[str]:
    """Return the names whose entries `node` selects, transposes or concatenates."""
    if node.kind in ("index", "parentheses", "postfix"):
        return _list_names(node.children[0])
    if node.kind in ("matrix", "row"):
        return [name for child in node.children for name in _list_names(child)]
    return [node.text] if node.kind == "name" else []
