"""Shorten a script's training, and the loops whose results it only draws.

The budgets count work, never time, so a script is truncated at the same point on every machine.
The unit of work is one iteration of a Python loop that calls NumPy on small arrays, about 8 µs.
"""

import ast
import contextlib
import itertools
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.optimize import OptimizeResult

from mlclass._core.execution.compiler import USER_MODULE_MARKER, build_hook_call, get_callee_name
from mlclass._core.execution.iteration_limits import COUNTER_FUNCTIONS
from mlclass._core.execution.loop_analysis import find_drawn_nodes, is_training_loop

HOOK = "__truncation__"

# The work of an iteration or a call of an objective, beside that of its inner loops. The rates were
# measured on public ports of the course.
ITERATION_WORK, OBJECTIVE_WORK, PANDAS_WORK, WORK_PER_ARRAY_ENTRY = 3, 15, 50, 0.002
LOOP_BUDGET, OPTIMISER_BUDGET = 6000, 4000  # for one run
# After this many runs from one call stack, each gets this share of its budget.
FULL_RUN_COUNT, LATE_RUN_SHARE = 12, 0.1
BFGS_WORK_PER_CUBED_WEIGHT = 4e-5  # SciPy's BFGS multiplies square matrices in each iteration
GRID_POINT_COUNT = 5  # along one side of a plot
SEARCH_POINT_COUNT, MIN_FINE_GRID_LENGTH = 25, 200  # for a search over thresholds

# For each of SciPy's optimisers, the number of items that it returns with `full_output`
FULL_OUTPUT_LENGTHS = frozendict(fmin=5, fmin_cg=5, fmin_ncg=6, fmin_powell=6, fmin_bfgs=7)
OPTIMISERS = frozenset({*FULL_OUTPUT_LENGTHS, "fmin_tnc", "fmin_l_bfgs_b", "minimize"})


@dataclass(frozen=True)
class TruncationSettings:
    budget_scale: float = 1
    is_quick: bool = False  # plots and searches visit only a few points of their grids
    # For data that have been made smaller: the new value of each integer literal that is a size
    sizes: Mapping[int, int] = frozendict()


class _BudgetExhausted(BaseException):
    """Leaves an optimiser from inside its objective."""


class Truncation:
    """The hook of TruncationTransform."""

    def __init__(self, settings: TruncationSettings) -> None:
        self.settings = settings
        self.has_shortened_loop = self.has_stopped_optimiser = False
        self._work = 0.0
        self._run_counts: Counter[tuple[int, ...]] = Counter()

    def count_loop(self, items: Any) -> Any:
        """Count the work of a loop over `items`, and return those that it is to visit."""
        if self.settings.is_quick and _is_fine_grid(items):
            items = items[:: len(items) // SEARCH_POINT_COUNT]
        with contextlib.suppress(TypeError, OverflowError):
            self._work += len(items)
        return items

    def sample_loop(self, items: Iterable[Any]) -> list[Any]:
        """Return the first and the last of `items`, at which an index is likeliest to be wrong."""
        sequence = items if isinstance(items, range) else list(items)
        return [*sequence[:1], *sequence[1:][-1:]]

    def thin_grid(self, points: Any) -> Any:
        """Return about GRID_POINT_COUNT of `points`, the coordinates along one side of a plot."""
        return points[:: max(1, len(points) // GRID_POINT_COUNT)]

    def limit_loop(self, items: Iterable[Any] | None, names: tuple[str, ...]) -> Iterator[Any]:
        """Return an iterator over `items` that ends with the budget of a loop which reads `names`.

        For a while loop, `items` is None, and the iterator gives True.
        """
        frame = sys._getframe(1)
        variables = frame.f_globals | dict(frame.f_locals)
        work = ITERATION_WORK + _estimate_array_work(map(variables.get, names))
        iterator = itertools.repeat(True) if items is None else iter(items)
        return self._iterate(iterator, work, self._work + self._allocate_budget(LOOP_BUDGET))

    def should_continue(self, iterator: Iterator[bool]) -> bool:
        """Return whether the while loop of `iterator`, from limit_loop, has budget left."""
        return next(iterator, False)

    def _iterate(self, items: Iterator[Any], iteration_work: float, limit: float) -> Iterator[Any]:
        for index, item in enumerate(items):
            if index and self._work > limit:
                self.has_shortened_loop = True
                return
            self._work += iteration_work
            yield item

    def limit_optimiser(self, optimiser: Callable[..., Any]) -> Callable[..., Any]:
        """Return `optimiser`, changed to return the best point so far once its budget is spent."""
        function = getattr(optimiser, "args", [optimiser])[0]  # the old-library layer wraps it
        if not str(getattr(function, "__module__", "")).startswith("scipy.optimize"):
            return optimiser

        def run_optimiser(*args: Any, **options: Any) -> Any:
            keyword = next(iter(options.keys() & {"f", "fun", "func"}), None)
            if not args and not keyword:
                return optimiser(*args, **options)
            default = "BFGS" if function.__name__ in ("minimize", "fmin_bfgs") else ""
            method = options.get("method") or next((a for a in args if type(a) is str), default)
            cost_function = args[0] if args else options.pop(keyword or "")
            objective = _LimitedObjective(self, cost_function, str(method).upper() == "BFGS")
            try:
                return optimiser(objective.evaluate, *args[1:], **options)
            except _BudgetExhausted:
                self.has_stopped_optimiser = True
                return _build_result(function.__name__, objective, options)

        return run_optimiser

    def _allocate_budget(self, budget: float) -> float:
        frame, lines = sys._getframe(), []
        while frame.f_back:
            frame = frame.f_back
            if USER_MODULE_MARKER in frame.f_globals:
                lines.append(frame.f_lineno)
        self._run_counts[stack := tuple(lines)] += 1
        is_late = self._run_counts[stack] > FULL_RUN_COUNT
        return budget * self.settings.budget_scale * (LATE_RUN_SHARE if is_late else 1)


class _LimitedObjective:
    """Calls `function` until its budget is spent, and keeps the point with the lowest cost."""

    def __init__(self, truncation: Truncation, function: Callable[..., Any], is_bfgs: bool) -> None:
        self.truncation, self.function, self.is_bfgs = truncation, function, is_bfgs
        self.limit = truncation._work + truncation._allocate_budget(OPTIMISER_BUDGET)
        self.call_count, self.call_work = 0, 0.0
        self.best_point, self.best_cost = np.zeros(0), math.nan

    def evaluate(self, point: np.ndarray, *args: Any) -> Any:
        if self.call_count and self.truncation._work > self.limit:
            raise _BudgetExhausted
        if not self.call_count:
            inputs = [point, *args, *_list_outer_values(self.function)]
            self.call_work = OBJECTIVE_WORK + _estimate_array_work(inputs)
            self.call_work += BFGS_WORK_PER_CUBED_WEIGHT * point.size**3 if self.is_bfgs else 0
        self.call_count += 1
        self.truncation._work += self.call_work
        original_point = np.array(point)
        result = self.function(point, *args)
        with contextlib.suppress(TypeError, ValueError, IndexError):  # the optimiser reports it
            cost = np.asarray(result[0] if isinstance(result, tuple | list) else result, float)
            if cost.item() < self.best_cost or math.isnan(self.best_cost):
                self.best_point, self.best_cost = original_point, cost.item()
        return result


def _is_fine_grid(items: Any) -> bool:
    """Return whether `items` are many evenly spaced fractions, and so neither data nor indices."""
    is_vector = type(items) is np.ndarray and items.ndim == 1 and items.dtype.kind == "f"
    if not is_vector or len(items) < MIN_FINE_GRID_LENGTH:
        return False
    step = items[1] - items[0]
    return bool(step % 1) and np.allclose(np.diff(items), step, atol=0)


def _list_outer_values(function: Any) -> list[Any]:
    """Return the values of the closure variables and the globals that `function` names."""
    values: list[Any] = []
    with contextlib.suppress(AttributeError, ValueError):  # not a Python function; an empty cell
        values += map(function.__globals__.get, function.__code__.co_names)
        values += (cell.cell_contents for cell in function.__closure__ or ())
    return values


def _estimate_array_work(values: Iterable[Any]) -> float:
    arrays = [value for value in values if isinstance(value, np.ndarray) or _is_pandas(value)]
    overhead = PANDAS_WORK if any(map(_is_pandas, arrays)) else 0
    return overhead + WORK_PER_ARRAY_ENTRY * max((array.size for array in arrays), default=0)


def _is_pandas(value: Any) -> bool:
    return type(value).__name__ in ("DataFrame", "Series")


def _build_result(name: str, objective: _LimitedObjective, options: dict[str, Any]) -> Any:
    """Return what SciPy's optimiser `name` returns with `options`, had `objective` converged."""
    point, cost, count = objective.best_point, objective.best_cost, objective.call_count
    if name == "minimize":
        counts = dict.fromkeys(["nit", "nfev", "njev"], count)
        gradient = np.zeros_like(point)
        return OptimizeResult(
            x=point, fun=cost, jac=gradient, success=True, status=0, message="", **counts
        )
    if name == "fmin_tnc":
        return point, count, 1
    if name == "fmin_l_bfgs_b":
        return point, cost, {"warnflag": 0, "task": "", "funcalls": count, "nit": count}
    items: list[Any] = [point]
    if options.get("full_output"):
        items += [cost, *[0] * (FULL_OUTPUT_LENGTHS[name] - 2)]
    if options.get("retall"):
        items.append([point])
    return tuple(items) if items[1:] else point


class TruncationTransform(ast.NodeTransformer):
    """Sends every loop, and each call of one of SciPy's optimisers, through a Truncation."""

    def __init__(self, settings: TruncationSettings) -> None:
        self.settings = settings
        self.drawn_nodes: set[ast.AST] = set()

    def visit_Module(self, node: ast.Module) -> ast.AST:
        if self.settings.is_quick:
            self.drawn_nodes = find_drawn_nodes(node)
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if type(node.value) is int:
            node.value = self.settings.sizes.get(node.value, node.value)
        return node

    def visit_For(self, node: ast.For) -> ast.stmt:
        if node in self.drawn_nodes:
            method, arguments = "sample_loop", []
        elif get_callee_name(node.iter) in COUNTER_FUNCTIONS and is_training_loop(node):
            method, arguments = "limit_loop", [_list_names(node)]
        else:
            method, arguments = "count_loop", []
        self.generic_visit(node)
        node.iter = build_hook_call(HOOK, method, node.iter, node.iter, *arguments)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = build_hook_call(HOOK, "count_loop", node.iter, node.iter)
        return node

    def visit_While(self, node: ast.While) -> Any:
        is_training, names = is_training_loop(node), _list_names(node)
        self.generic_visit(node)
        if not is_training:
            return node
        variable = f"__loop_{node.lineno}__"
        iterator = build_hook_call(HOOK, "limit_loop", node.test, None, names)
        assignment = ast.Assign([ast.Name(variable, ast.Store())], iterator)
        has_budget = build_hook_call(HOOK, "should_continue", node.test, ast.Name(variable))
        node.test = ast.copy_location(ast.BoolOp(ast.And(), [node.test, has_budget]), node.test)
        return [ast.copy_location(assignment, iterator), node]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if get_callee_name(node) in OPTIMISERS:
            node.func = build_hook_call(HOOK, "limit_optimiser", node.func, node.func)
        if node in self.drawn_nodes:
            return build_hook_call(HOOK, "thin_grid", node, node)
        return node


def _list_names(loop: ast.stmt) -> tuple[str, ...]:
    return tuple({node.id for node in ast.walk(loop) if isinstance(node, ast.Name)})
