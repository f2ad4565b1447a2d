"""Every function and driver against a live Octave, through the engine of `mlclass parity`."""

import importlib
import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlclass._course import EXERCISES
from mlclass._course.ex5 import SEED
from mlclass._course.function_parity import check_reference, convert_arguments
from mlclass._course.registry import COURSE_SPECS, DRIVERS, SPECS, SPECS_BY_KEY
from mlclass._course.samples import EDGE_CASES
from mlclass._course.spec import CONVERGED_RTOL, ITERATE_RTOL, ROUNDOFF_RTOL, get_reference_path
from mlclass._course.suite import check_driver
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common.datasets import BUNDLED
from mlclass.common.io import load
from mlclass.common.shrink_digits import shrink_digits
from mlclass.ex4 import check_gradient
from mlclass.parity import assert_parity
from mlclass.parity.drift import drift

DRAWS = ("plot", "visualize", "draw")


@pytest.mark.parametrize("key", SPECS_BY_KEY)
def test_function(octave, key):
    result = check_reference(octave, SPECS_BY_KEY[key])
    assert result.verdict == "right", result.cause


@pytest.mark.parametrize("name", DRIVERS)
def test_driver(octave, name):
    result = check_driver(octave, name)
    assert result.verdict == "right", result.cause


def test_both_languages_shrink_the_digits_alike(octave):
    edges = np.random.default_rng(0).integers(0, 256, (3, 784))  # MNIST's own borders are blank
    pixels = np.vstack([load(BUNDLED / "mnist5000.mat")["pixels"][::500], edges])
    assert_parity(
        shrink_digits, REFERENCE_DIRECTORY / "common/shrink_digits.m", [(pixels,)], atol=1e-14
    )


def test_a_port_that_is_off_in_the_eleventh_digit_fails(octave):
    spec = SPECS_BY_KEY["ex1/computeCost"]
    result = check_reference(octave, replace(spec, port=lambda *a: spec.call(*a)[0] * (1 + 1e-11)))
    assert result.verdict == "wrong"
    assert "200 of 200 cases fail" in result.cause


@pytest.mark.parametrize("exercise", EXERCISES)
def test_every_numeric_function_has_a_row(exercise):
    package = importlib.import_module(f"mlclass.{exercise}")
    numeric = {name for name in package.__all__ if name[0].islower() and not name.startswith(DRAWS)}
    assert {getattr(package, name) for name in numeric} <= {spec.function for spec in SPECS}
    assert len(SPECS_BY_KEY) == len(SPECS)


def test_closed_forms_get_200_cases_with_every_edge():
    for spec in COURSE_SPECS:
        if spec.rtol == ROUNDOFF_RTOL and spec.name not in (
            "warmUpExercise",
            "randInitializeWeights",
        ):
            cases = spec.generate_cases()
            assert len(cases) >= 200
            assert {case.edge for case in cases} == {"", *EDGE_CASES}


@pytest.mark.parametrize("exercise", EXERCISES)
def test_an_exercise_is_worth_100_points(exercise):
    assert sum(sum(s.points.values()) for s in SPECS if s.exercise == exercise) == 100


@pytest.mark.parametrize(
    ("keys", "rtol", "needs_more_than"),
    [
        (["ex3/oneVsAll", "ex5/trainLinearReg"], CONVERGED_RTOL, ITERATE_RTOL),
        (
            ["ex3/fmincg", "ex3/oneVsAll(max_iter)", "ex4/train_network"],
            ITERATE_RTOL,
            ROUNDOFF_RTOL,
        ),
    ],
)
def test_optimiser_tolerances_are_what_octaves_own_drift_calls_for(
    octave, keys, rtol, needs_more_than
):
    """One ulp in the inputs moves Octave past the next tighter tolerance, but not past this one."""
    drifts = []
    for spec in map(SPECS_BY_KEY.get, keys):
        cases = [convert_arguments(case.args) for case in spec.generate_cases()]
        path = get_reference_path(spec.exercise)
        drifts += drift(octave, spec.m_file, cases, nout=1, path=path, trials=2)
    assert needs_more_than < max(drifts)[0] < rtol


@pytest.mark.octave
def test_bias_or_variance_on_every_side_of_every_limit():
    spec, grid = SPECS_BY_KEY["ex5/bias_or_variance"], range(13)
    assert_parity(spec.function, spec.m_file, itertools.product(grid, grid, grid))


@pytest.mark.octave
def test_two_sets_a_zero_and_a_long_list():
    x, errors = np.arange(15.0), np.random.default_rng(0).normal(size=5000)
    order = np.random.default_rng(SEED).permutation(15) + 1
    for key, case, nout in [
        ("ex5/split_data", (x, -x, [0.7, 0.3], order), 4),
        ("ex1/power_features", (x, [0.5, 0]), 1),
        *(("ex5/worst_examples", (0 * errors, errors, k), 2) for k in (40, 2600, 3000, 4000)),
    ]:
        assert_parity(
            SPECS_BY_KEY[key].port or SPECS_BY_KEY[key].function,
            SPECS_BY_KEY[key].m_file,
            [case],
            nout=nout,
        )


@pytest.mark.parametrize(("J", "slope", "limit"), [(0, 0, 1e-6), (-50, 0, 5e-5), (0, -200, 2e-4)])
def test_an_entry_is_off_past_a_millionth_of_the_largest_of_1_J_and_itself(octave, J, slope, limit):
    for offset, off in (0, False), (0.9 * limit, False), (1.1 * limit, True):
        result = check_gradient(
            lambda t, offset=offset: (J + slope * t[0], [slope + offset, 0]), [0, 0]
        )
        m_file = Path(__file__).with_name("check_line.m")
        [reply] = octave.run(m_file, [(J, slope, offset)], nout=2, path=get_reference_path("ex4"))
        assert result.off.tolist() == reply.outputs[1].ravel().tolist() == [off, False]
        assert result.difference == pytest.approx(reply.outputs[0].item())


@pytest.mark.parametrize("key", ["ex1/gradientDescent(lambda_)", "ex1/learning_rate_sweep"])
@pytest.mark.octave
def test_one_step_lambda_1_tiny_costs_and_an_overflow_on_the_last_step(key):
    X, y = np.array([[1.0, 2], [1, 3], [1, 5]]), np.array([1.0, 0, 2])
    cases = [(X, y, [0.5, -1], 0.01, 3, 1)]
    if "sweep" in key:
        cases = [(X, y, [0.01, 1], 1), (X, 1e-9 * y, [0.01, 1], 3), (X, y, [1e100], 2)]
    assert_parity(SPECS_BY_KEY[key].call, SPECS_BY_KEY[key].m_file, cases)
