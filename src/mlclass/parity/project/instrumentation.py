"""Insert the statements that record a function's calls into a copy of its file.

The inserted code shares the user's lines, and runs in the function's own frame, so line numbers,
`nargin`, `inputname` and `evalin` are unaffected. Most calls only decrement a counter and test a
few flags. m_files/mlclass_sample.m sees a call if the counter has run out, or if it is the first to
take one of the function's branches, so the sample covers every branch that the driver does.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from mlclass._core.source.lexer import OCTAVE_BLOCK_CLOSERS
from mlclass._core.source.octave_parser import OctaveStatement
from mlclass.parity.project.functions import ProjectFunction, is_function_end

BRANCH_KEYWORDS = frozenset({"if", "elseif", "else", "case", "otherwise", "catch"})

type Insertion = tuple[int, str]  # an offset in the file, and the code to insert there


def instrument_source(text: str, functions: Mapping[int, ProjectFunction]) -> str:
    """Return `text`, which defines `functions`, with each recording its calls under its key."""
    insertions = [item for key in functions for item in _list_insertions(key, functions[key])]
    # The sort is stable, so insertions at one offset keep their order.
    for offset, code in sorted(insertions, key=lambda insertion: insertion[0])[::-1]:
        text = text[:offset] + code + text[offset:]
    return text


def _list_insertions(key: int, function: ProjectFunction) -> Iterator[Insertion]:
    statements = function.statements
    if len(statements) < 2 or any(statement.keyword == "function" for statement in statements[1:]):
        return  # it is empty, or shares its variables with nested functions
    clears_variables = not function.words.isdisjoint({"clear", "clearvars"})
    branches = [] if clears_variables else list(_find_branches(statements))
    enter = f'[mlclass_skip{key}, mlclass_entry] = mlclass_sample("enter", {key});'
    capture = _build_argument_capture(function.parameters)
    yield (
        statements[1].start,
        f" global mlclass_skip{key} = 0; mlclass_keep = --mlclass_skip{key} < 0; "
        + (f"if mlclass_keep, {enter} end; {capture} " if branches else "")
        + ("" if branches else f"if mlclass_keep, {enter} {capture} end; "),
    )
    for number, (offset, prefix) in enumerate(branches):
        flag = f"mlclass_branch{number}"
        marker = f"persistent {flag} = 1; if {flag}, {flag} = 0; mlclass_keep = 2; end;"
        yield offset, f"{prefix} {marker} "
    condition = (
        'exist("mlclass_keep", "var") && mlclass_keep' if clears_variables else "mlclass_keep"
    )
    leave = (
        f' if {condition}, mlclass_sample("leave", {key}, mlclass_keep, mlclass_in, nargout); end; '
    )
    yield from ((s.start, leave) for s in statements if s.keyword == "return")
    last = statements[-1]
    yield last.start if is_function_end(last) else last.end, f",{leave}"


def _find_branches(statements: tuple[OctaveStatement, ...]) -> Iterator[Insertion]:
    """Yield where each branch begins, with the keyword that an implicit `else` needs."""
    for previous, statement in pairwise(statements):
        if previous.keyword in BRANCH_KEYWORDS:
            yield statement.start, ""
        is_last_branch_conditional = statement.parent and statement.parent.keyword.endswith("if")
        if statement.keyword in OCTAVE_BLOCK_CLOSERS and is_last_branch_conditional:
            yield statement.start, ", else,"


def _build_argument_capture(parameters: tuple[str, ...]) -> str:
    """Return code that puts the arguments in the cell `mlclass_in`, however many were passed."""
    names = [{"~": "[]", "varargin": "varargin{:}"}.get(name, name) for name in parameters]
    cases = (
        f"if nargin >= {count}, mlclass_in = {{{', '.join(names[:count])}}}; else"
        for count in range(len(names), 0, -1)
    )
    return f"{''.join(cases)} mlclass_in = {{}}; {'end;' if names else ''}"
