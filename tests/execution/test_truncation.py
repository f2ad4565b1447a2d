"""What a script's run leaves out, and that it does so by counting work."""

import ast
import textwrap
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

from mlclass._core.execution import truncation
from mlclass._core.execution.compiler import compile_statements
from mlclass._core.execution.stubs import NoOpStub
from mlclass._core.execution.truncation import Truncation, TruncationSettings, TruncationTransform

QUICK = TruncationSettings(is_quick=True)


def run_truncated(text, settings=QUICK, **variables):
    statements = ast.parse(textwrap.dedent(text)).body
    code = compile_statements(statements, Path("work.py"), [TruncationTransform(settings)])
    variables |= {truncation.HOOK: Truncation(settings), "np": np, "plt": NoOpStub()}
    exec(code, variables)
    return variables


@pytest.mark.parametrize("header", ["for i in range(10**12):", "while count < 10**12:"])
def test_training_stops_after_the_same_iterations_every_time(header):
    text = f"count = 0\n{header}\n    count += 1\n    X.shape\nprint(count)"
    small, large = (run_truncated(text, X=np.zeros(size)) for size in (0, 10**6))
    assert (small["count"], large["count"]) == (2001, 3)
    assert small[truncation.HOOK].has_shortened_loop


def test_inner_loops_count_towards_the_budget():
    text = """
        history = []
        for i in range(1000):
            history.append([X[k] for k in range(997)])
    """
    assert len(run_truncated(text, X=range(997))["history"]) == 7


@pytest.mark.parametrize(
    "loop",
    [
        "for i in range(9000):\n    total += X[i]",
        "for i in range(9000):\n    total += min(i + 1, 1)",
        "for i in range(9000):\n    total = i + 1",
        "while i < 9000:\n    total += X[i]\n    i += 1",
    ],
)
def test_a_loop_over_data_runs_in_full(loop):
    variables = run_truncated(f"total = i = 0\n{loop}\nprint(total)", X=[1] * 9000)
    assert variables["total"] == 9000
    assert not variables[truncation.HOOK].has_shortened_loop


GRID = """
    u = np.linspace(0, 1, 50)
    Z = np.zeros((len(u), 100))
    for i in range(len(u)):
        for j in range(100):
            Z[i, j] = 1 + u[i] * j
    plt.contour(u, Z.T)
"""


def test_only_the_corners_of_a_drawn_grid_are_computed():
    Z = run_truncated(GRID)["Z"]
    assert np.argwhere(Z).tolist() == [[0, 0], [0, 99], [4, 0], [4, 99]]


@pytest.mark.parametrize(
    ("use", "settings"),
    [
        ("print(Z.min())", QUICK),
        ("def get_grid(): return Z", QUICK),
        ("best = Z.argmin(); print(best)", QUICK),
        ("", TruncationSettings()),
    ],
)
def test_a_grid_that_is_used_is_computed_in_full(use, settings):
    assert np.count_nonzero(run_truncated(f"{GRID}    {use}", settings)["Z"]) == 5000


def test_a_search_visits_few_thresholds_and_all_data():
    text = "visited = [item for item in items]"
    thresholds = np.linspace(0, 1, 1000)
    assert len(run_truncated(text, items=thresholds)["visited"]) == 25
    for items in thresholds**2, np.arange(1000.0):
        assert len(run_truncated(text, items=items)["visited"]) == 1000


def test_sizes_are_replaced():
    settings = TruncationSettings(sizes={5000: 250})
    assert run_truncated("values = 5000, 5000.0, 500", settings)["values"] == (250, 5000, 500)


@pytest.mark.parametrize(
    "call",
    [
        "minimize(fun=cost, x0=start, method='CG', jac=gradient)",
        "fmin(cost, start, disp=0, full_output=True)",
        "fmin_powell(cost, start, disp=0, full_output=True, retall=True)",
        "fmin_cg(cost, start, gradient, disp=0)",
        "fmin_ncg(cost, start, gradient, disp=0, full_output=True)",
        "fmin_bfgs(cost, start, gradient, disp=0, full_output=True)",
        "fmin_tnc(cost, start, gradient, disp=0)",
        "fmin_l_bfgs_b(cost, start, gradient)",
    ],
)
def test_a_stopped_optimiser_returns_the_usual_form(call):
    names = {"cost": optimize.rosen, "gradient": optimize.rosen_der, "start": np.zeros(2)}
    names |= {name: getattr(optimize, name) for name in truncation.OPTIMISERS}
    variables = run_truncated(f"result = {call}", TruncationSettings(0.04), **names)
    actual, expected = variables["result"], eval(call, names)
    assert variables[truncation.HOOK].has_stopped_optimiser
    assert (type(actual), len(actual)) == (type(expected), len(expected))
    point = actual.x if "minimize" in call else actual[0] if type(actual) is tuple else actual
    assert optimize.rosen(point) < optimize.rosen(names["start"])
