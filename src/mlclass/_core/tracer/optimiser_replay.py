"""Let Octave continue from the result of Python's optimiser, so that what follows is exact.

Two optimisers never stop at one point. `m_files/replay/mlclass_optimise.m` runs Octave's, and then
returns Python's result instead, but only if the two solved the same problem: the same cost and
gradient at points that Python evaluated, the same start and limit, and a similar decrease.
"""

import functools
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.source.lexer import Language, TokenKind, tokenize
from mlclass._core.source.reader import encode_octave_source, read_octave_source
from mlclass._core.tracer.random_replay import patch_attributes

SCIPY_MINIMISERS = tuple(
    f"scipy.optimize:{name}"
    for name in (
        "minimize", "fmin", "fmin_bfgs", "fmin_cg", "fmin_l_bfgs_b", "fmin_ncg", "fmin_powell",
        "fmin_tnc",
    )
)  # fmt: skip
OCTAVE_MINIMISERS = ("fminunc", "fmincg", "fminsearch")
INTERNAL_MODULES = re.compile(r"(scipy|sklearn|statsmodels|mlclass\.common)\.")
MAX_RUNS = 500  # recorded; bounds the data sent to Octave
GRADIENT_PARAMETERS = ("jac", "fprime")

# Takes a minimiser's arguments by name, which it may change, and the function that then runs it
type CallHandler = Callable[[dict[str, Any], Callable[[], Any]], Any]


class Outcome(IntEnum):
    """What mlclass_optimise.m found for one run. Only SHARED substitutes Python's result."""

    SHARED = 0
    OTHER_COST = 1  # or gradient
    OTHER_LIMIT = 2
    SMALLER_DECREASE = 3
    OTHER_START = 4
    UNDEFINED_COST = 5  # Octave's is NaN at Python's result, as 0 * log(0) is on separable data


class ReplayedRun(NamedTuple):
    """One run of Octave's optimiser. `actual` and `expected` are the numbers behind `outcome`."""

    file_name: str
    line: int
    outcome: Outcome
    actual: float
    expected: float


@dataclass
class _Samples:
    """The first two evaluations of a function, and its latest."""

    points: list[np.ndarray] = field(default_factory=list)
    values: list[np.ndarray] = field(default_factory=list)

    def add(self, point: Any, value: Any) -> None:
        with suppress(TypeError, ValueError):  # the optimiser reports a value of the wrong type
            sample = [np.array(item, dtype=float).ravel("F") for item in (point, value)]
            self.points[2:], self.values[2:] = [sample[0]], [sample[1]]


@contextmanager
def record_optimiser_runs(minimisers: Sequence[str]) -> Iterator[list[dict[str, Any]]]:
    """Yield a list that gains an entry for mlclass_optimise.m with each run of `minimisers`.

    Each is a "module:function" whose first two parameters are the cost function and the start.
    """
    runs: list[dict[str, Any]] = []
    with intercept_minimisers(minimisers, functools.partial(_run_and_record, runs)):
        yield runs


@contextmanager
def intercept_minimisers(minimisers: Sequence[str], handle_call: CallHandler) -> Iterator[None]:
    """In this block, each call of `minimisers` from the user's code goes to `handle_call`."""
    with ExitStack() as stack:
        for module_name, _, name in (minimiser.partition(":") for minimiser in minimisers):
            with suppress(ImportError):  # the port's own environment may lack it
                module = importlib.import_module(module_name)
                wrapper = _wrap_minimiser(getattr(module, name), handle_call)
                stack.enter_context(patch_attributes(module, {name: wrapper}))
        yield


def find_minimiser_callers(directory: Path) -> list[Path]:
    """Return the .m files under `directory` that call one of OCTAVE_MINIMISERS."""
    files = (file for file in directory.rglob("*.m") if file.stem not in OCTAVE_MINIMISERS)
    return [file for file in files if not file.is_symlink() and _find_calls(file)]


def redirect_minimisers(file: Path) -> None:
    """Rewrite the working copy `file` to call its minimisers through mlclass_optimise.m."""
    text = read_octave_source(file)
    for name, start, end in _find_calls(file)[::-1]:
        text = f"{text[:start]}mlclass_optimise(@{name}, {text[end:]}"
    file.write_bytes(encode_octave_source(text))


def decode_runs(log: np.ndarray) -> tuple[ReplayedRun, ...]:
    """Return the rows of the `log` that mlclass_optimise.m returned."""
    return tuple(
        ReplayedRun(Path(file).name, int(line.item()), Outcome(code.item()), a.item(), e.item())
        for file, line, code, a, e in log.reshape(-1, 5)
    )


def _find_calls(file: Path) -> list[tuple[str, int, int]]:
    """Return the name of each minimiser call, and its span up to the opening parenthesis."""
    text = read_octave_source(file) if file.is_file() else ""
    if not any(name in text for name in OCTAVE_MINIMISERS):
        return []
    calls, is_header = [], False
    tokens = tokenize(text, Language.OCTAVE)
    for previous, token, following in zip([None, *tokens], tokens, tokens[1:], strict=False):
        is_header = token.text == "function" or (is_header and token.kind != TokenKind.NEWLINE)
        is_call = following.text == "(" and "\n" not in text[token.end : following.start]
        is_field = previous and previous.text == "."
        if token.text in OCTAVE_MINIMISERS and is_call and not (is_header or is_field):
            calls.append((token.text, token.start, following.end))
    return calls


def _wrap_minimiser(minimiser: Callable[..., Any], handle_call: CallHandler) -> Any:
    signature = inspect.signature(minimiser)

    @functools.wraps(minimiser)
    def intercept_call(*args: Any, **options: Any) -> Any:
        # A library's fit, or another minimiser, passes a cost function of its own.
        if INTERNAL_MODULES.match(sys._getframe(1).f_globals.get("__name__", "")):
            return minimiser(*args, **options)
        try:
            bound = signature.bind(*args, **options)
        except TypeError:
            return minimiser(*args, **options)
        return handle_call(bound.arguments, lambda: minimiser(*bound.args, **bound.kwargs))

    return intercept_call


def evaluate_callbacks(arguments: dict[str, Any], point: np.ndarray) -> None:
    """Call the cost and gradient among a minimiser's `arguments` at `point`, if it fits."""
    cost, start, *_ = arguments.values()
    extra = arguments.get("args", ())
    for function in filter(callable, (cost, *map(arguments.get, GRADIENT_PARAMETERS))):
        if np.size(start) == point.size:
            function(point.flatten(), *(extra if isinstance(extra, tuple) else [extra]))


def _run_and_record(
    runs: list[dict[str, Any]], arguments: dict[str, Any], minimise: Callable[[], Any]
) -> Any:
    costs, gradients = _Samples(), _Samples()
    objective, start_name, *_ = arguments
    arguments[objective] = _observe(arguments[objective], costs, gradients)
    for name in GRADIENT_PARAMETERS:
        if callable(arguments.get(name)):
            arguments[name] = _observe(arguments[name], gradients, _Samples())
    start = np.array(arguments[start_name])
    result = minimise()
    with suppress(TypeError, ValueError):
        if costs.points and len(runs) < MAX_RUNS:
            runs.append(_build_run(arguments, start, result, costs, gradients))
    return result


def _observe(function: Callable[..., Any], first: _Samples, second: _Samples) -> Any:
    """Return `function`, adding its result to `first`, or its pair of results to both."""

    def evaluate(point: Any, *args: Any) -> Any:
        unmodified = np.array(point)
        result = function(point, *args)
        is_pair = isinstance(result, tuple) or (isinstance(result, list) and np.ndim(result[-1]))
        for samples, value in zip((first, second), result if is_pair else [result], strict=False):
            samples.add(unmodified, value)
        return result

    return evaluate


def _build_run(
    arguments: dict[str, Any], start: np.ndarray, result: Any, costs: _Samples, gradients: _Samples
) -> dict[str, Any]:
    options = arguments.get("options")
    settings = {**arguments, **(options if isinstance(options, dict) else {"maxiter": options})}
    limit = arguments.get("maxiter") or settings.get("maxiter") or settings.get("MaxIter") or 0
    is_record = isinstance(result, dict)
    point = result["x"] if is_record else result[0] if isinstance(result, tuple) else result
    return {
        "start": start.astype(float).ravel("F"),
        "point": np.array(point, dtype=float).ravel("F"),
        "limit": float(limit),
        "iteration_count": float(result.get("nit", limit) if is_record else limit),
        "cost_points": tuple(costs.points),
        "costs": tuple(costs.values),
        "gradient_points": tuple(gradients.points),
        "gradients": tuple(gradients.values),
    }
