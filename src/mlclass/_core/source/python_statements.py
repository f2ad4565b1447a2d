"""Build the statement table of a Python script or notebook from its syntax tree."""

import ast
import sys
from collections.abc import Iterable, Iterator

from mlclass._core.source.lexer import Language, TokenKind, tokenize
from mlclass._core.source.python import PythonSource
from mlclass._core.source.statements import Statement, StatementTable, normalise_terms

# fmt: off
_BLOCK_KEYWORDS: frozendict[type, str] = frozendict({
    ast.For: "for", ast.AsyncFor: "for", ast.While: "while", ast.If: "if", ast.Match: "match",
    ast.FunctionDef: "def", ast.AsyncFunctionDef: "def", ast.ClassDef: "class", ast.Try: "try",
    ast.TryStar: "try", ast.With: "with", ast.AsyncWith: "with",
})
_JUMPS: frozendict[type, str] = frozendict({
    ast.Break: "break", ast.Continue: "continue", ast.Return: "return",
})
# The operators and keywords that each type of node is written with.
_SPELLINGS: frozendict[type, str] = frozendict({
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.MatMult: "@", ast.Div: "/", ast.FloorDiv: "//",
    ast.Mod: "%", ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.UAdd: "+",
    ast.USub: "-", ast.Invert: "~", ast.Not: "not", ast.And: "and", ast.Or: "or", ast.Eq: "==",
    ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is",
    ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in", ast.LShift: "<<", ast.RShift: ">>",
    ast.Starred: "*", ast.IfExp: "if else", ast.Lambda: "lambda", ast.comprehension: "for in",
    ast.While: "while", ast.Break: "break", ast.Continue: "continue", ast.Assert: "assert",
    ast.Raise: "raise", ast.Pass: "pass", ast.Delete: "del", ast.Global: "global", ast.Try: "try",
    ast.With: "with", ast.FunctionDef: "def", ast.ClassDef: "class", ast.Import: "import",
    ast.ImportFrom: "from import", ast.Yield: "yield", ast.Match: "match",
})
# fmt: on
_BODIES = (ast.stmt, ast.ExceptHandler, ast.match_case)  # the children that are not in a header
_TRANSPOSES = ("T", "mT")  # Octave's transpose is no name, so these are not either


def build_python_table(source: PythonSource) -> StatementTable:
    """Return the statement on each line of `source` that has one.

    A statement that does not parse never runs, so its entry reads and writes nothing.
    """
    groups: dict[int, list[ast.stmt]] = {unparsed.line: [] for unparsed in source.unparsed}
    parent_lines: dict[int, int] = {}
    for node, parent_line in _walk_statements(source.statements, 0):
        groups.setdefault(node.lineno, []).append(node)
        parent_lines.setdefault(node.lineno, parent_line)
    table: StatementTable = {}
    for first_line, group in sorted(groups.items()):
        lines = range(first_line, max([first_line, *map(_get_last_line, group)]) + 1)
        parent = table.get(parent_lines.get(first_line, 0))
        table |= dict.fromkeys(lines, _merge_statements(group, source, lines, parent))
    return table


def _walk_statements(nodes: Iterable[ast.AST], parent_line: int) -> Iterator[tuple[ast.stmt, int]]:
    """Yield the statements in and under `nodes`, each with the line of its block's header."""
    for node in nodes:
        if isinstance(node, ast.stmt):
            yield node, parent_line
            yield from _walk_statements(ast.iter_child_nodes(node), node.lineno)
        elif isinstance(node, ast.ExceptHandler | ast.match_case):
            yield from _walk_statements(node.body, parent_line)


def _get_last_line(node: ast.stmt) -> int:
    """Return the last line of a simple statement, or of a compound statement's header."""
    if isinstance(node, ast.Match):
        return node.subject.end_lineno or 0
    body = getattr(node, "body", None)
    return body[0].lineno - 1 if body else node.end_lineno or 0


def _merge_statements(
    group: list[ast.stmt], source: PythonSource, lines: range, parent: Statement | None
) -> Statement:
    """Return the table entry for `group`, the statements that begin on the first of `lines`."""
    code = _strip_comments("\n".join(source.lines[lines.start - 1 : lines.stop - 1]))
    keyword = _BLOCK_KEYWORDS.get(type(group[0]), "") if group else ""
    if keyword == "if" and code.startswith("elif"):
        keyword = "elif"
    collector = _NameCollector()
    for node in group:
        collector.visit_header(node)
    if keyword in ("if", "elif"):
        collector.spellings.append(keyword)
    cell, line = source.locate(lines.start)
    return Statement(
        file=source.path,
        absolute_line=lines.start,
        cell=cell,
        line=line,
        code=code,
        keyword=keyword,
        jump=next((_JUMPS[type(node)] for node in group if type(node) in _JUMPS), None),
        writes=tuple(collector.writes),
        modifies=frozenset(collector.writes + collector.receivers),
        reads=tuple(dict.fromkeys(collector.reads)),
        parameters=tuple(collector.parameters) if keyword == "def" else (),
        index_names=_find_index_names(group),
        terms=normalise_terms(collector.spellings),
        parent=parent,
    )


def _find_index_names(group: list[ast.stmt]) -> frozenset[str]:
    """Return the names in the subscripts of `group`. The end of a slice is a count, not an index.

    A comprehension's iterable is included if its variable is.
    """
    parts = (child for node in group for child in ast.iter_child_nodes(node))
    nodes = [node for part in parts if not isinstance(part, _BODIES) for node in ast.walk(part)]
    names: set[str] = set()
    for index in (node.slice for node in nodes if isinstance(node, ast.Subscript)):
        names.update(_find_names_outside_ends(index))
    for loop in (node for node in nodes if isinstance(node, ast.comprehension)):
        if isinstance(loop.iter, ast.Name) and ast.unparse(loop.target) in names:
            names.add(loop.iter.id)
    return frozenset(names)


def _find_names_outside_ends(index: ast.expr) -> Iterator[str]:
    slices = (node for node in ast.walk(index) if isinstance(node, ast.Slice))
    ends = {node for item in slices if item.upper for node in ast.walk(item.upper)}
    return (n.id for n in ast.walk(index) if isinstance(n, ast.Name) and n not in ends)


def _strip_comments(text: str) -> str:
    """Return `text` from its first token to its last.

    The tree's column offsets cannot do this: they refer to the translation of a magic or of
    Python 2, not to what the user wrote.
    """
    tokens = [t for t in tokenize(text, Language.PYTHON) if t.kind is not TokenKind.NEWLINE]
    return text[tokens[0].start : tokens[-1].end] if tokens else ""


class _NameCollector(ast.NodeVisitor):
    """Collects the names and operators of simple statements and block headers."""

    def __init__(self) -> None:
        self.writes: list[str] = []
        self.receivers: list[str] = []  # `a` in the statement `a.append(x)`
        self.reads: list[str] = []
        self.parameters: list[str] = []
        self.spellings: list[str | float] = []

    def visit_header(self, node: ast.stmt) -> None:
        """Visit `node`, but not the statements in its body."""
        match node:
            case ast.Assign(targets, value):
                self.visit_assignment(targets, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.visit_assignment([target], value)
            case ast.AugAssign(target, operator, value):
                self.visit_target(target, is_update=True)
                self.visit(operator)
                self.visit(value)
            case ast.For(target, iterable) | ast.AsyncFor(target, iterable):
                self.visit_assignment([target], iterable)
                self.spellings += self.writes[-1:]
            case ast.FunctionDef(name, arguments) | ast.AsyncFunctionDef(name, arguments):
                self.spellings.append("def")
                self.add_read(name)
                self.visit(arguments)
            case ast.Expr(value):
                *_, first_access, base = [value, *_get_access_chain(value)]
                if isinstance(first_access, ast.Attribute) and isinstance(base, ast.Name):
                    self.receivers.append(base.id)
                self.visit(value)
            case _:
                self.visit(node)

    def visit_assignment(self, targets: list[ast.expr], value: ast.expr) -> None:
        for target in targets:
            self.visit_target(target)
        self.visit(value)

    def visit_target(self, target: ast.expr, is_update: bool = False) -> None:
        """Record an assignment to `target`, which with `is_update` uses its old value."""
        if isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self.visit_target(element.value if isinstance(element, ast.Starred) else element)
            return
        *accesses, base = _get_access_chain(target)
        if isinstance(base, ast.Name):
            self.writes.append(base.id)
            if accesses or is_update:
                self.reads.append(base.id)
        for access in reversed(accesses):
            if isinstance(access, ast.Subscript):
                self.visit(access.slice)

    def add_read(self, name: str) -> None:
        self.reads.append(name)
        self.spellings.append(name.removeprefix("."))

    def generic_visit(self, node: ast.AST) -> None:
        self.spellings += _SPELLINGS.get(type(node), "").split()
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _BODIES):
                self.visit(child)

    def visit_Name(self, node: ast.Name) -> None:
        self.add_read(node.id)

    def visit_arg(self, node: ast.arg) -> None:
        self.parameters.append(node.arg)
        self.add_read(node.arg)

    def visit_alias(self, node: ast.alias) -> None:
        if node.name != "*":
            self.add_read((node.asname or node.name).partition(".")[0])

    def visit_keyword(self, node: ast.keyword) -> None:
        self.spellings.append(node.arg or "**")
        self.visit(node.value)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.visit(node.value)
        if node.attr not in _TRANSPOSES:
            self.add_read(f".{node.attr}")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> None:
        """An f-string's fields are read, but like any string it has no terms."""
        spelling_count = len(self.spellings)
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                self.visit(part)
        del self.spellings[spelling_count:]

    def visit_Constant(self, node: ast.Constant) -> None:
        match node.value:
            case bool() | None:
                self.spellings.append(str(node.value))
            case int() | float() | complex():
                self.spellings.append(min(abs(node.value), sys.float_info.max))
            case str(key) if key.replace("_", "").isalnum():
                self.reads.append(f".{key}")


def _get_access_chain(node: ast.expr) -> list[ast.expr]:
    """Return `node` and its successive bases: `a.b[0]`, `a.b`, `a`."""
    chain = [node]
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
        chain.append(node)
    return chain
