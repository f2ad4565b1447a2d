"""Find the row of the idiom table that explains why two statements give different results.

Objective: a row, arguments from `operands.py`, and at most `MAX_DEPTH` further operations, such
that the row's mistaken call gives Python's result and its equivalent call gives Octave's.

Invariants: a cause is returned only after both calls have been run and have reproduced both
results. The statements' text is never executed. The work is bounded by `templates.SEARCH_BUDGET`.
"""

import itertools
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlclass._core.comparison.arrays import is_single_precision
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.equivalences import align_signs
from mlclass._core.comparison.idioms import Idiom, Variable, load_idiom_table
from mlclass._core.comparison.operands import (
    MAX_DEPTH,
    Operand,
    StatementTokens,
    apply_operation,
    find_operands,
    read_statement,
)
from mlclass._core.comparison.templates import (
    TOKEN_CHECK_COST,
    Budget,
    apply_template,
    find_names,
    format_expression,
    normalise_value,
    split_tokens,
)
from mlclass._core.comparison.tolerance import SINGLE_RTOL, Scale, Tolerance, are_close

# Relative to the largest entry. It allows for two libraries' rounding in a factorisation or a fit.
REPRODUCTION_RTOL = 1e-10


@dataclass(frozen=True, eq=False)
class _Candidate:
    """The values of one expression with the mistaken call in it, and with the equivalent call.

    `argument_length` is the number of tokens in the call's longest argument.
    """

    idiom: Idiom
    argument_length: int
    mistaken: Operand
    corrected: Operand


def find_library_cause(
    python_code: str, octave_code: str, inputs: Mapping[str, Any], actual: Any, expected: Any
) -> Diagnostic | None:
    """Return the library difference between two statements, or None if no row is verified.

    `inputs` are the values that `python_code` reads, by name. `actual` is its result, and
    `expected` is that of `octave_code`. Axes of length 1 are ignored. The diagnostic has the row's
    code, and as the value "equivalent" the NumPy expression that reproduced `expected`.
    """
    statement = read_statement(python_code, inputs)
    idioms = _select_idioms(set(statement.tokens), set(split_tokens(octave_code)))
    actual, expected = normalise_value(actual), normalise_value(expected)
    if not idioms or actual is None or expected is None or _reproduces(actual, expected):
        return None
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        operands = find_operands(statement, inputs)
        candidates = _generate_candidates(idioms, operands, statement, Budget())
        best = _select_simplest(c for c in candidates if _is_verified(c, actual, expected))
    if not best:
        return None
    equivalent = format_expression(best.corrected.expression)
    return Diagnostic(best.idiom.code, values=frozendict(equivalent=equivalent))


def _select_simplest(candidates: Iterator[_Candidate]) -> _Candidate | None:
    """Return the first candidate with the shortest arguments: `std(x) / n`, not `std(x / n)`."""
    best = None
    for candidate in candidates:
        if candidate.argument_length == 1:
            return candidate
        if not best or candidate.argument_length < best.argument_length:
            best = candidate
    return best


def _select_idioms(python_terms: set[str], octave_terms: set[str]) -> list[Idiom]:
    """Return the rows that both statements name: by a function first, then by an operator."""
    idioms = (
        idiom
        for idiom in load_idiom_table().idioms.values()
        if python_terms.intersection(idiom.python_terms)
        and octave_terms.intersection(idiom.octave_terms)
        and (python_terms | octave_terms).isdisjoint(idiom.excluded_terms)
    )
    return sorted(idioms, key=lambda idiom: not idiom.python_terms[0].isidentifier())


def _generate_candidates(
    idioms: list[Idiom], operands: list[Operand], statement: StatementTokens, budget: Budget
) -> Iterator[_Candidate]:
    """Yield each call of each row, then those inside one further operation, and so on."""
    level: Iterator[_Candidate] = itertools.chain.from_iterable(
        _generate_calls(idiom, mistake, operands, statement, budget)
        for idiom in idioms
        for mistake in idiom.mistakes
    )
    calls: list[_Candidate] = []
    for _ in range(MAX_DEPTH + 1):
        distinguishing = []
        for candidate in level:
            if not _reproduces(candidate.mistaken.value, candidate.corrected.value):
                distinguishing.append(candidate)
                yield candidate
        calls = calls or distinguishing
        level = itertools.chain.from_iterable(
            _generate_enclosing(candidate, operands, calls, statement, budget)
            for candidate in distinguishing
        )


def _generate_calls(
    idiom: Idiom, mistake: str, operands: list[Operand], statement: StatementTokens, budget: Budget
) -> Iterator[_Candidate]:
    """Yield the results of `mistake` and its equivalent in `idiom`, on each argument list."""
    variables = load_idiom_table().variables
    parameters = [name for name in find_names(mistake) if name in variables]
    choices = [_select_operands(operands, variables[name], idiom) for name in parameters]
    for arguments, tokens in _generate_arguments(choices, statement, budget):
        bound = dict(zip(parameters, arguments, strict=True))
        values = {name: operand.value for name, operand in bound.items()}
        if (corrected := apply_template(idiom.numpy, values, idiom.cost, budget)) is None:
            continue
        if (mistaken := apply_template(mistake, values, idiom.cost, budget)) is None:
            continue
        expressions = {name: operand.expression for name, operand in bound.items()}
        yield _Candidate(
            idiom,
            max(len(operand.tokens) for operand in arguments),
            Operand(mistaken, (mistake, expressions), tokens),
            Operand(corrected, (idiom.numpy, expressions), tokens),
        )


def _select_operands(operands: list[Operand], variable: Variable, idiom: Idiom) -> list[Operand]:
    """Return the `operands` that can replace `variable`, with vectors as columns if allowed."""
    ndims = variable.ndims
    operands = [o for o in operands if np.asarray(o.value).dtype.kind in variable.kinds]
    selected = [operand for operand in operands if np.ndim(operand.value) in ndims]
    if idiom.accepts_column and 1 not in ndims and 2 in ndims:
        vectors = (operand for operand in operands if np.ndim(operand.value) == 1)
        selected += [replace(vector, value=vector.value[:, None]) for vector in vectors]
    return selected


def _generate_arguments(
    choices: list[list[Operand]], statement: StatementTokens, budget: Budget
) -> Iterator[tuple[tuple[Operand, ...], tuple[str, ...]]]:
    """Yield one operand from each of `choices`, and their tokens, if `statement` has them all."""
    if not choices:
        yield (), ()
        return
    for arguments, tokens in _generate_arguments(choices[:-1], statement, budget):
        for operand in choices[-1]:
            if not budget.spend(TOKEN_CHECK_COST):
                return
            if statement.contains(tokens + operand.tokens):
                yield (*arguments, operand), tokens + operand.tokens


def _generate_enclosing(
    candidate: _Candidate,
    operands: list[Operand],
    calls: list[_Candidate],
    statement: StatementTokens,
    budget: Budget,
) -> Iterator[_Candidate]:
    """Yield `candidate` inside each operation that `statement` may apply to it.

    The other argument is one of `operands`, or another of the same row's `calls`.
    """
    if budget.is_exhausted:
        return
    own = candidate.mistaken, candidate.corrected
    others = [(operand, operand) for operand in operands]
    others += [(call.mistaken, call.corrected) for call in calls if call.idiom is candidate.idiom]
    binary = [pair for other in others for pair in ([own, other], [other, own])]
    for operation in statement.operations:
        if operation.is_subscript and ")[" not in statement.code:
            continue
        for arguments in binary if operation.is_binary else [[own]]:
            if budget.is_exhausted:
                return
            results = (
                apply_operation(operation, version, statement, budget)
                for version in zip(*arguments, strict=True)
            )
            if (mistaken := next(results)) and (corrected := next(results)):
                yield replace(candidate, mistaken=mistaken, corrected=corrected)


def _is_verified(candidate: _Candidate, actual: Any, expected: Any) -> bool:
    mistaken, corrected = candidate.mistaken.value, candidate.corrected.value
    if not _reproduces(mistaken, actual) or np.shape(corrected) != np.shape(expected):
        return False
    if candidate.idiom.up_to_sign and np.ndim(corrected):
        [corrected] = align_signs([corrected], [expected], [0])
    return _reproduces(corrected, expected)


def _reproduces(value: Any, target: Any) -> bool:
    value, target = np.asarray(value), np.asarray(target)
    is_single = is_single_precision(value) or is_single_precision(target)
    rtol = SINGLE_RTOL if is_single else REPRODUCTION_RTOL
    return are_close(value, target, Tolerance(rtol, scale=Scale.ARRAY))
