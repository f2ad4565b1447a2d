"""Rewrite the output statements and random draws of .m files, so that long loops stay fast.

A stub must inspect the stack or parse its arguments, which costs several times a short statement.
So in the working copy, a repeated output statement calls m_files/recorder/mlclass_emit.m with the
number of its site, a write to a file calls the built-in, and rand and randn read from a queue.

Invariants: each statement keeps its first line; no variable but `ans` is added to a workspace; no
call runs twice; and the events are those that the stubs, which all other code calls, would record.
"""

import itertools
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mlclass._core.source.edit import Edit, Replacement
from mlclass._core.source.octave_expressions import Expression, ExpressionKind
from mlclass._core.source.octave_parser import (
    OctaveProgram,
    OctaveStatement,
    get_assignment_targets,
    parse_octave,
    parse_octave_file,
)
from mlclass._core.source.reader import encode_octave_source
from mlclass._core.tracer.plots import LABEL_FUNCTIONS, SIGNATURES

GENERATORS = ("rand", "randn")  # Octave's own randi and randperm cost as much as their stubs
STREAM_WRITERS = ("fdisp", "fprintf", "fputs", "fwrite")  # the first argument may be a file
OUTPUT_FUNCTIONS = frozenset(
    {"disp", "printf", "puts", *STREAM_WRITERS, *LABEL_FUNCTIONS, *SIGNATURES} - {"hist"}
)
_REPEATING_KEYWORDS = ("do", "for", "function", "parfor", "while")
_OPERATIONS = ("binary", "matrix", "number", "postfix", "prefix", "range", "string")
_EVALUATORS = ("eval", "evalin", "run", "source")
_SCALAR_DRAW = re.compile(r"\w+ *(\( *(1 *(, *1 *)?)?\))?")
_INCREMENT = re.compile(r"\+\+|--")


@contextmanager
def rewrite_files(
    entry_files: Sequence[Path], path: Sequence[Path], optimiser_pattern: re.Pattern[str]
) -> Iterator[int]:
    """Rewrite `entry_files` and the files that they reach under `path[0]`, during this block.

    The functions in the rest of `path` may shadow Octave's. Yields the highest site number.
    """
    programs = _parse_reachable_files(entry_files, path[0], optimiser_pattern)
    variables = {name for program in programs.values() for name in _find_variables(program)}
    functions = {header.name for program in programs.values() for header in program.functions}
    functions |= {file.stem for directory in path[1:] for file in directory.glob("*.m")}
    functions |= {file.stem for file in programs}
    rewriter = _Rewriter(variables, variables | functions)
    with ExitStack() as stack:
        for file, program in programs.items():
            if not program.error_lines and (text := rewriter.rewrite(program)) != program.text:
                stack.callback(_restore_file, file, file.read_bytes())
                file.write_bytes(encode_octave_source(text))
        yield rewriter.site_count


def _restore_file(file: Path, contents: bytes) -> None:
    if file.is_file():  # the script may have deleted it
        file.write_bytes(contents)


def _parse_reachable_files(
    entry_files: Sequence[Path], directory: Path, optimiser_pattern: re.Pattern[str]
) -> dict[Path, OctaveProgram]:
    """Parse `entry_files`, and each file under `directory` whose name a parsed file mentions."""
    programs: dict[Path, OctaveProgram] = {}
    pending = list(entry_files)
    candidates = list(directory.rglob("*.m")) if pending else []
    while pending:
        file = pending.pop()
        if file not in programs and file.is_file() and not file.is_symlink():
            programs[file] = parse_octave_file(file)
            names = {token.text for token in programs[file].tokens}
            named = (candidate for candidate in candidates if candidate.stem in names)
            pending += [callee for callee in named if not optimiser_pattern.match(callee.stem)]
    return programs


def _find_variables(program: OctaveProgram) -> Iterator[str]:
    """Yield the names that `program` assigns, declares, or has as parameters."""
    for header in program.functions:
        yield from header.parameters
    for statement in program.statements:
        if statement.keyword in ("catch", "global", "persistent"):
            yield from (expression.text for expression in statement.expressions)
        for node in _walk(statement):
            if node.kind is ExpressionKind.ASSIGNMENT:
                yield from (_get_base(target).text for target in get_assignment_targets(node))
            elif node.kind is ExpressionKind.LAMBDA:
                yield from (parameter.text for parameter in node.children[:-1])


def _walk(statement: OctaveStatement) -> Iterator[Expression]:
    return itertools.chain.from_iterable(root.walk() for root in statement.expressions)


def _get_base(node: Expression) -> Expression:
    """Return `s` for `s.a(1)`."""
    while node.kind in (ExpressionKind.INDEX, ExpressionKind.FIELD):
        node = node.children[0]
    return node


def _get_callee(node: Expression) -> str:
    """Return `f` for `f(x)`, and "" if `node` has another form."""
    is_call = node.kind == "index" and node.text == "(" and node.children[0].kind == "name"
    return node.children[0].text if is_call else ""


def _is_repeated(statement: OctaveStatement | None) -> bool:
    while statement and statement.keyword not in _REPEATING_KEYWORDS:
        statement = statement.parent
    return statement is not None


def _is_string(node: Expression) -> bool:
    """Return whether `node` is certain to be a string, as `['n = ', s]` and `sprintf(s)` are."""
    if node.kind is ExpressionKind.ROW or (node.kind, node.text) == ("matrix", "["):
        return any(map(_is_string, node.children))
    return node.kind is ExpressionKind.STRING or _get_callee(node) in ("num2str", "sprintf")


def _has_one_result(node: Expression) -> bool:
    """Return whether the statement `node` sets `ans` at most once, and to the value it displays."""
    return node.kind in _OPERATIONS or _get_callee(node) not in ("", *_EVALUATORS)


def _join_lines(statement: OctaveStatement, start: int, end: int) -> str:
    """Return the code of `statement` from `start` to `end`, without its line continuations."""
    pieces: list[str] = []
    for token in statement.tokens:
        if start <= token.start < end:
            pieces += [" " if token.start > start else "", token.text]
            start = token.end
    return "".join(pieces)


class _Rewriter:
    """`variables` are those of the files, and `user_names` also include their functions."""

    def __init__(self, variables: Container[str], user_names: Container[str]) -> None:
        self.variables, self.user_names = variables, user_names
        self.site_count = 1  # site 1 is the recorder's

    def rewrite(self, program: OctaveProgram) -> str:
        """Return the new text of `program`."""
        draws = (
            replacement
            for statement in program.statements
            for root in statement.expressions
            for replacement in self._replace_draws(root, program.text)
        )
        program = parse_octave(Edit("draws", tuple(draws)).apply(program.text))
        reads_ans = bool(re.search(r"\bans\b", program.text))
        outputs = []
        for statement in program.statements:
            is_simple = not (statement.keyword or any("\n" in t.text for t in statement.tokens))
            if not (is_simple and _is_repeated(statement)):
                continue
            if code := self._rewrite_output(statement, reads_ans):
                line_breaks = "\n" * program.text.count("\n", statement.start, statement.end)
                outputs.append(Replacement(statement.start, statement.end, code + line_breaks))
        return Edit("outputs", tuple(outputs)).apply(program.text)

    def _replace_draws(self, root: Expression, text: str) -> Iterator[Replacement]:
        """Yield a replacement for each call of one of GENERATORS with at most two sizes."""
        bases: set[Expression] = set()  # names that are not calls without arguments
        for node in root.walk():
            if node.kind in ("command", "field", "handle", "index"):
                bases.add(node.children[0])
            is_bare_name = node.kind is ExpressionKind.NAME and node not in bases
            name = node.text if is_bare_name else _get_callee(node)
            sizes = node.children[1:]
            if name not in GENERATORS or name in self.user_names or len(sizes) > 2:
                continue
            if node is root:  # it may set a seed, and return nothing
                continue
            if _SCALAR_DRAW.fullmatch(text, node.start, node.end):
                yield Replacement(node.start, node.end, f"mlclass_{name}()")
            elif not any(map(_is_string, sizes)):
                yield Replacement(node.start, node.children[0].end, f"mlclass_{name}_array")

    def _rewrite_output(self, statement: OctaveStatement, reads_ans: bool) -> str:
        """Return the code that replaces `statement`, or "" if it is to stay as it is."""
        [root] = statement.expressions
        name = _get_callee(root)
        if name in OUTPUT_FUNCTIONS and name not in self.user_names and root.children[1:]:
            first = root.children[1]
            arguments = _join_lines(statement, first.start, root.children[-1].end)
            if name not in STREAM_WRITERS or _is_string(first):
                return self._build_emit(name, arguments)
            if any(node.kind not in ("field", "name", "number") for node in first.walk()):
                return ""  # it cannot be evaluated twice
            stream = _join_lines(statement, first.start, first.end)
            return self._build_write(name, first, stream, arguments)
        if statement.tokens[-1].text == ";":
            return ""
        code = _join_lines(statement, root.start, root.end)
        return self._rewrite_display(root, code, reads_ans)

    def _build_write(self, name: str, first: Expression, stream: str, arguments: str) -> str:
        """Return the code for the call `name(arguments)`, whose `first` argument is `stream`."""
        if stream in ("1", "2", "stderr", "stdout"):
            return self._build_emit(name, arguments)
        if _get_base(first).text not in self.variables:
            return ""
        return (
            f'if isnumeric({stream}) && {stream} > 2, builtin("{name}", {arguments}); '
            f"else, {self._build_emit(name, arguments)} end;"
        )

    def _rewrite_display(self, root: Expression, code: str, reads_ans: bool) -> str:
        """Return the replacement for `code`, the statement `root` without a semicolon, or ""."""
        if root.kind is ExpressionKind.ASSIGNMENT:
            targets = get_assignment_targets(root)
            if len(targets) > 1 and any(target.kind != "name" for target in targets):
                return ""
            names = [base.text for base in map(_get_base, targets) if base.kind == "name"]
            return " ".join([f"{code};", *map(self._build_display, names)])
        if root.kind is ExpressionKind.NAME:
            return self._build_display(code) if code in self.variables else ""
        if reads_ans or not _has_one_result(root) or _INCREMENT.search(code):
            return ""
        # A call may return nothing. It then leaves the handle, whose display is no output.
        display = self._build_display("ans")
        return f"ans = @mlclass_display; {code}; if ! is_function_handle(ans), {display} end;"

    def _build_display(self, name: str) -> str:
        return self._build_emit("mlclass_display", f'"{name}", {name}')

    def _build_emit(self, name: str, arguments: str) -> str:
        self.site_count += 1
        return f'mlclass_emit({self.site_count}, "{name}", {arguments});'
