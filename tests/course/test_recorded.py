"""Both languages against what real solutions, and the course's own fmincg, gave in Octave."""

import json
from pathlib import Path

import numpy as np
import pytest

from mlclass._course import EXERCISES
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.spec import get_reference_path
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common import fmincg
from mlclass.common.datasets import load_dataset
from mlclass.ex2 import costFunctionReg, mapFeature
from mlclass.parity import Handle

DATA = Path(__file__).parents[1] / "data"
ANSWERS = [
    case
    for name in ("course-answers.json", "course-answers-6-8.json")
    for case in json.loads((DATA / name).read_text(encoding="utf-8"))
    if case["exercise"] in EXERCISES
]
TRACES = json.loads((DATA / "fmincg-traces.json").read_text())


def assert_close(actual, expected, rtol, floor=0.0):
    if isinstance(expected, str):
        assert actual == expected
        return
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    assert actual.squeeze().shape == expected.squeeze().shape
    scale = max(floor, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(actual.squeeze(), expected.squeeze(), rtol=0, atol=rtol * scale)


@pytest.fixture(params=["python", pytest.param("octave", marks=pytest.mark.octave)])
def language(request):
    return request.param


@pytest.fixture
def run_in_octave(request):
    def run(m_file, batch, nout, path):
        replies = request.getfixturevalue("octave").run(m_file, batch, nout=nout, path=path)
        assert [reply.error for reply in replies] == [None] * len(batch)
        return [reply.outputs for reply in replies]

    return run


def get_key(case):
    return f"{case['exercise']}/{case['function']}"


@pytest.mark.parametrize("key", dict.fromkeys(map(get_key, ANSWERS)))
def test_course_answers(key, language, run_in_octave, request):
    spec, extras = SPECS_BY_KEY[key], ()
    if spec.name == "processEmail":
        vocabList = load_dataset("vocab.txt", request.getfixturevalue("course_data"))
        spec, extras = SPECS_BY_KEY["ex6/processEmail(vocabList)"], (vocabList,)
    elif spec.name == "emailFeatures":
        spec, extras = SPECS_BY_KEY["ex6/emailFeatures(n)"], (1899,)
    cases = [case for case in ANSWERS if get_key(case) == key]
    batch = [
        (*(np.array(arg) if isinstance(arg, list) else arg for arg in case["args"]), *extras)
        for case in cases
    ]
    if language == "python":
        results = [spec.call(*args) for args in batch]
    else:
        path = get_reference_path(spec.exercise)
        results = run_in_octave(spec.m_file, batch, len(spec.outputs), path)
    for case, outputs in zip(cases, results, strict=True):
        for actual, expected in zip(outputs, case["outputs"], strict=True):
            actual, expected = spec.summarise(actual), spec.summarise(expected)
            assert_close(actual, expected, case["rtol"], floor=float(case["rtol"] > 1e-10))


def rosenbrock(x):
    bend = x[1:] - x[:-1] ** 2
    grad = np.append(-400 * bend * x[:-1] - 2 * (1 - x[:-1]), 0) + np.append(0, 200 * bend)
    return np.sum(100 * bend**2 + (1 - x[:-1]) ** 2), grad


K, I = np.arange(1, 6), np.arange(1, 21)  # noqa: E741
OBJECTIVES = {
    "rosenbrock": (
        rosenbrock,
        "@(x) feval(@(a, bend) deal(sum(100 * bend .^ 2 + (1 - a) .^ 2), [-400 * bend .* a - "
        "2 * (1 - a); 0] + [0; 200 * bend]), x(1:end-1), x(2:end) - x(1:end-1) .^ 2)",
    ),
    "quadratic": (
        lambda x: (K @ (x - 1) ** 2 / 2, K * (x - 1)),
        "@(x) deal((1:5) * (x - 1) .^ 2 / 2, (1:5)' .* (x - 1))",
    ),
    "wrong_gradient": (lambda x: (x @ x, -2 * x), "@(x) deal(sumsq(x), -2 * x)"),
    "unbounded": (lambda x: (-x.sum(), -np.ones(2)), "@(x) deal(-sum(x), [-1; -1])"),
    "wavy": (
        lambda x: (np.sum(x**2 / 20 + np.sin(3 * x)), x / 10 + 3 * np.cos(3 * x)),
        "@(x) deal(sum(x .^ 2 / 20 + sin(3 * x)), x / 10 + 3 * cos(3 * x))",
    ),
}


def build_problem(name, request):
    """The objective in each language, and its extra arguments."""
    if name in OBJECTIVES:
        return *OBJECTIVES[name], ()
    X = np.column_stack([np.ones(20), np.sin(I), np.cos(2 * I)])
    y = np.sin(3 * I) + np.sin(I) > 0
    if name == "ex2_reg":
        data = load_dataset("ex2data2.txt", request.getfixturevalue("course_data"))
        X, y = mapFeature(data[:, 0], data[:, 1]), data[:, 2]
    return costFunctionReg, "@costFunctionReg", (X, y, 1)


@pytest.mark.parametrize("trace", TRACES, ids=lambda t: f"{t['problem']}-{t['max_iter']}")
def test_fmincg_trace(trace, language, run_in_octave, request):
    python, octave, extras = build_problem(trace["problem"], request)
    args = (np.ravel(trace["x0"]), {"MaxIter": trace["max_iter"]}, *extras)
    if language == "python":
        calls = []
        x, costs, count = fmincg(lambda *a: calls.append(1) or python(*a), *args)
        assert len(calls) == trace["evaluations"]
    else:
        m_file = REFERENCE_DIRECTORY / "common" / "fmincg.m"
        [(x, costs, count)] = run_in_octave(
            m_file, [(Handle(octave), *args)], 3, get_reference_path("ex2")
        )
    assert count == trace["count"]
    np.testing.assert_allclose(np.ravel(costs), trace["costs"], rtol=trace["rtol"])
    assert_close(x, trace["x"], trace["rtol"], floor=1)
