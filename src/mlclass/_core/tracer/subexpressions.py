"""Select the parts of an Octave statement that can be evaluated again before it runs.

Invariant: a selected part has no side effect and draws no random sample. It assigns nothing, and
each name in it is in PURE_FUNCTIONS, or else must be a variable that holds plain data, which
m_files/recorder/mlclass_evaluate.m checks.
"""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mlclass._core.source.lexer import get_line_number
from mlclass._core.source.octave_expressions import Expression, ExpressionKind
from mlclass._core.source.octave_parser import OctaveProgram, parse_octave_file
from mlclass._core.source.statements import normalise_tokens
from mlclass._core.tracer.events import Snapshot, Subexpression

MAX_SUBEXPRESSIONS = 40  # per line; bounds the cost of a long matrix literal
_PURE_FUNCTION_NAMES = """
    Inf NaN abs accumarray acos acosh all angle any asin asinh atan atan2 atanh blkdiag cat ceil
    chol circshift columns cond conj conv conv2 corr cos cosh cov cross cummax cummin cumprod cumsum
    cumtrapz det diag diff dot double e eig eps erf erfc exp expm expm1 eye factorial false fft fft2
    fftshift filter find fix flip fliplr flipud floor full gamma gammaln gradient histc horzcat
    hypot i idivide ifft ifft2 ifftshift imag inf int8 int16 int32 int64 interp1 interp2 inv isempty
    isfinite isinf ismember isnan j kron length linspace log log10 log1p log2 logical logspace max
    mean median min mod mode nan nchoosek ndims nnz norm numel ones permute pi pinv polyfit polyval
    power prctile prod quantile rank real rem repmat reshape roots rot90 round rows sign sin single
    sinh size sort sparse speye spline sqrt sqrtm squeeze std sub2ind sum sumsq svd tan tanh
    toeplitz trace transpose trapz tril triu true uint8 uint16 uint32 uint64 unique var vertcat
    zeros
"""
PURE_FUNCTIONS = frozenset(_PURE_FUNCTION_NAMES.split())
_OPERATIONS = ("prefix", "postfix", "binary", "range", "index", "matrix")


class SubexpressionRequest(NamedTuple):
    """A Subexpression on `line` of `file`, before it has a value."""

    file: Path
    line: int
    code: str
    start: int
    end: int
    reads: tuple[str, ...]
    terms: frozenset[str]

    def to_octave(self, name: str, user_functions: Container[str]) -> dict[str, Any]:
        """Return the request that mlclass_evaluate.m takes. Octave calls the file `name`."""
        pure = [f for f in self.reads if f in PURE_FUNCTIONS and f not in user_functions]
        return {
            "name": name,
            "line": self.line,
            "code": self.code,
            "names": self.reads,
            "pure_functions": tuple(pure),
        }

    def with_value(self, snapshot: Snapshot) -> Subexpression:
        return Subexpression(self.code, self.start, self.end, self.reads, self.terms, snapshot)


def select_subexpressions(file: Path, line: int) -> list[SubexpressionRequest]:
    """Return the parts of the first statement on `line`, operands before their operations."""
    program = parse_octave_file(file)
    statements = (s for s in program.statements if get_line_number(program.text, s.start) == line)
    statement = next(statements, None)
    if not statement or statement.keyword == "function":
        return []
    nodes: list[Expression] = []
    for root in statement.expressions:
        if root.kind is ExpressionKind.ASSIGNMENT:
            value = root.children[1]
            is_recorded = root.text == "=" and root.children[0].kind is ExpressionKind.NAME
            nodes += [n for n in _walk_operations(value) if not (is_recorded and n is value)]
        else:
            nodes += _walk_operations(root)
    selected = [node for node in nodes if _is_pure(node)][-MAX_SUBEXPRESSIONS:]
    return [_build_request(node, program, file, line) for node in selected]


def _walk_operations(node: Expression) -> Iterator[Expression]:
    """Yield the operations in `node` in post-order, except those in an anonymous function."""
    if node.kind is not ExpressionKind.LAMBDA:
        for child in node.children:
            yield from _walk_operations(child)
        is_signed_literal = node.kind == "prefix" and node.children[0].kind == "number"
        if node.kind in _OPERATIONS and not is_signed_literal:
            yield node


def _is_pure(node: Expression) -> bool:
    if _has_free_end(node):
        return False
    return not any(
        part.kind in ("assignment", "lambda", "handle")
        or (part.kind in ("prefix", "postfix") and part.text in ("++", "--"))
        for part in node.walk()
    )


def _has_free_end(node: Expression) -> bool:
    """Return whether `node` has an `end` that belongs to an index around it."""
    if node.kind is ExpressionKind.NAME:
        return node.text == "end"
    is_variable_index = node.kind == "index" and node.children[0].text not in PURE_FUNCTIONS
    return any(map(_has_free_end, node.children[:1] if is_variable_index else node.children))


def _build_request(
    node: Expression, program: OctaveProgram, file: Path, line: int
) -> SubexpressionRequest:
    names = (part.text for part in node.walk() if part.kind == "name" and part.text != "end")
    terms = normalise_tokens(t for t in program.tokens if node.start <= t.start < node.end)
    code = program.text[node.start : node.end]
    return SubexpressionRequest(
        file, line, code, node.start, node.end, tuple(dict.fromkeys(names)), terms
    )
