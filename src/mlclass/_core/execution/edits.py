"""Run a script with one statement edited, and leave its files as they are."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mlclass._core.source.python import PythonSource


class EditSite(NamedTuple):
    """A simple statement, or an expression of a `return`, a block's header or an f-string."""

    file: Path
    line: int  # absolute
    column: int
    text: str
    is_expression: bool

    def parse(self, text: str) -> Any:
        """Return the node for `text` in place of this site. Raises SyntaxError."""
        tree = ast.parse(f"({text})", mode="eval") if self.is_expression else ast.parse(text)
        node = ast.increment_lineno(tree, self.line - 1).body
        return node[0] if isinstance(node, list) else node


class SourceEdit(NamedTuple):
    """Replaces the text of `site` with `new_text`."""

    site: EditSite
    new_text: str

    @property
    def line(self) -> int:
        """The first absolute line that it changes."""
        pairs = zip(self.site.text.split("\n"), self.new_text.split("\n"), strict=False)
        return next((k for k, (a, b) in enumerate(pairs, self.site.line) if a != b), self.site.line)


def find_edit_sites(source: PythonSource, line: int) -> Iterator[EditSite]:
    """Yield the sites of the statements of `source` that begin on the absolute `line`.

    A site is omitted if the parser has translated it, as it does Python 2's `print`.
    """
    nodes = (node for statement in source.statements for node in ast.walk(statement))
    for statement in (n for n in nodes if isinstance(n, ast.stmt) and n.lineno == line):
        for node in _list_editable_nodes(statement):
            with suppress(SyntaxError, IndexError, UnicodeError):
                text = ast.get_source_segment(source.text, node) or ""
                is_expression = node is not statement
                site = EditSite(source.path, node.lineno, node.col_offset, text, is_expression)
                if ast.compare(site.parse(text), node):
                    yield site


def _list_editable_nodes(statement: ast.stmt) -> list[ast.stmt | ast.expr]:
    match statement:
        case ast.Assign() | ast.AugAssign() | ast.Expr():
            fields = (n.value for n in ast.walk(statement) if isinstance(n, ast.FormattedValue))
            return [statement, *fields]
        case ast.Return(ast.expr() as node) | ast.For(iter=node) | ast.If(node) | ast.While(node):
            return [node]
        case ast.FunctionDef(args=arguments):
            return [*arguments.defaults]
    return []


class SiteTransform(ast.NodeTransformer):
    """Replaces the node of each of `sites` in `source` with `build_node(site, node)`."""

    def __init__(
        self,
        source: PythonSource,
        sites: Iterable[EditSite],
        build_node: Callable[[EditSite, Any], ast.AST],
    ) -> None:
        own = (site for site in sites if site.file == source.path)
        self.sites = {(site.line, site.column, site.is_expression): site for site in own}
        self.build_node = build_node

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.stmt | ast.expr) and hasattr(node, "lineno"):
            key = node.lineno, node.col_offset, isinstance(node, ast.expr)
            # An expression's first operand has its position too, so each site is used once.
            if site := self.sites.pop(key, None):
                return self.build_node(site, self.generic_visit(node))
        return self.generic_visit(node)
