"""The SVM functions against libsvm, their own bare bodies, and the course's algorithm."""

import inspect
import itertools
import pickle
import tracemalloc
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mlclass._course.ex6 import (
    GRID_VALUES,
    SIMPLIFIED_SMO_RTOL,
    compute_dual_objective,
    sample_waves,
)
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.samples import ProblemSize
from mlclass._course.spec import get_reference_path
from mlclass.common import load_dataset
from mlclass.common.acceleration import kernels, working_sets
from mlclass.ex6 import (
    dataset3Params,
    gaussianKernel,
    linearKernel,
    svmPredict,
    svmTrain,
    visualizeBoundary,
    visualizeBoundaryLinear,
)
from mlclass.parity import Handle

COURSE_SVM = Path(__file__).with_name("course_svm")
X4, y4 = np.array([[0.0, 0], [1, 0], [0, 3], [2, 3]]), np.array([0, 0, 1, 1])


def load_examples(name, directory=None):
    data = load_dataset(f"{name}.mat", directory)
    return data["X"], data["y"].ravel()


def generate_waves(m, seed=0):
    return sample_waves(np.random.default_rng(seed), ProblemSize(m=m, m_val=150))


def build_kernel(sigma):
    return partial(gaussianKernel, sigma=sigma) if sigma else linearKernel


def compute_gram_matrix(A, B, sigma):
    return rbf_kernel(A, B, gamma=0.5 / sigma**2) if sigma else A @ B.T


def compute_decisions(model, X, sigma):
    return compute_gram_matrix(X, model.X, sigma) @ (model.alphas * model.y) + model.b


def compute_objectives(model, X, y, C, sigma):
    """The dual and the primal. The first is never larger, and they meet only at the optimum."""
    beta = model.alphas * model.y
    norm = beta @ compute_gram_matrix(model.X, model.X, sigma) @ beta
    hinge = np.maximum(1 - (2 * y - 1) * compute_decisions(model, X, sigma), 0)
    assert abs(beta.sum()) < 1e-9 * model.alphas.sum()
    assert model.alphas.max() <= C
    return model.alphas.sum() - norm / 2, norm / 2 + C * hinge.sum()


@pytest.mark.parametrize(
    ("m", "C", "sigma"),
    [(60, 1, 0), (60, 100, 0), (300, 0.01, 3), (300, 1, 0.1), (300, 30, 0.01), (1300, 3, 0.2)],
)
def test_svmTrain_agrees_with_libsvm(m, C, sigma):
    X, y, Xval, _ = generate_waves(m)
    model = svmTrain(X, y, C, build_kernel(sigma), 1e-7)
    libsvm = SVC(C=C, kernel="rbf" if sigma else "linear", gamma=0.5 / (sigma or 1) ** 2, tol=1e-7)
    expected = libsvm.fit(X, y).decision_function(Xval)
    # libsvm keeps its kernel in single precision, and alphas up to C multiply that error.
    np.testing.assert_allclose(
        compute_decisions(model, Xval, sigma), expected, atol=2e-5 * max(C, 1)
    )
    dual, primal = compute_objectives(model, X, y, C, sigma)
    assert dual == pytest.approx(primal, rel=1e-6)
    np.testing.assert_array_equal(svmPredict(model, Xval), expected >= 0)


@pytest.mark.parametrize(
    ("name", "C", "sigma", "W", "b"),
    [
        ("ex6data1", 1, 0, 7.731465, -10.345003),
        ("ex6data1", 100, 0, 96.719062, -53.156466),
        ("ex6data2", 1, 0.1, 116.611534, 0.403557),
        ("ex6data3", 1, 0.1, 49.950271, 0.037445),
        ("spamTrain", 0.1, 0, 10.633846, 0.186210),
    ],
)
def test_the_optimum_on_the_courses_data(course_data, name, C, sigma, W, b):
    X, y = load_examples(name, course_data)
    model = svmTrain(X, y, C, build_kernel(sigma))
    assert compute_objectives(model, X, y, C, sigma)[0] == pytest.approx(W, abs=2e-6)
    assert model.b == pytest.approx(b, abs=1e-4 if name == "spamTrain" else 1e-6)


def test_the_courses_choice_of_C_and_sigma(course_data):
    assert dataset3Params(*load_dataset("ex6data3.mat", course_data).values()) == (1, 0.1)


def test_unscaled_features_reach_the_optimum_too():
    """Pairs alone take millions of steps on these."""
    X, y = (each[::3] for each in load_breast_cancer(return_X_y=True))
    dual, primal = compute_objectives(svmTrain(X, y, 1, linearKernel), X, y, 1, 0)
    assert dual == pytest.approx(primal, rel=1e-4)


def test_non_convergence_is_an_error():
    X, y, *_ = generate_waves(20)
    with pytest.raises(ValueError, match="could not reach the optimum: scale the features"):
        svmTrain(X + 1e12, y, 1, linearKernel)


def test_a_repeated_example_with_both_labels():
    X, y = np.vstack([X4, X4[:1]]), np.append(y4, 1)
    dual, primal = compute_objectives(svmTrain(X, y, 2, linearKernel), X, y, 2, 0)
    assert dual == pytest.approx(primal)


@pytest.mark.parametrize("seed", range(4))
def test_each_step_takes_the_pair_that_gains_most_in_both_languages(octave, seed):
    X, y, *_ = generate_waves(30, seed)
    K, y = compute_gram_matrix(X, X, 0.8), 2.0 * y - 1
    low, high = np.minimum(1e3 * y, 0), np.maximum(1e3 * y, 0)
    smo = inspect.unwrap(import_module("mlclass.ex6.svmTrain").smo)
    cases = [(K, y + np.arange(30) / 50, low, high, 1e-3, steps) for steps in range(7)]
    iterates = [smo(*case) for case in cases]
    for before, after in itertools.pairwise(iterates):
        g = cases[0][1] - K @ before
        i = max(np.flatnonzero(before < high), key=g.__getitem__)
        others = np.flatnonzero((before > low) & (g < g[i] - 1e-9))
        gains = {j: (g[i] - g[j]) ** 2 / (K[i, i] + K[j, j] - 2 * K[i, j]) for j in others}
        assert set(np.flatnonzero(after - before)) == {i, max(gains, key=gains.get)}
    replies = octave.run(SPECS_BY_KEY["ex6/svmTrain"].m_file, cases, function="smo")
    np.testing.assert_allclose([reply.outputs[0].ravel() for reply in replies], iterates, atol=1e-9)


def test_an_example_on_the_boundary_is_class_1(run_in_octave):
    model = svmTrain([[-1], [1]], [0, 1], 1, linearKernel)
    packed = model | {"kernelFunction": Handle("@linearKernel")}
    assert svmPredict(model, [0]) == run_in_octave(None, "svmPredict", packed, 0) == 1


def test_octave_too_takes_one_example_as_a_column(run_in_octave):
    packed = MODEL | {"kernelFunction": Handle("@linearKernel")}
    assert [run_in_octave(None, "svmPredict", packed, x).tolist() for x in X4[1:3]] == [
        [[0]],
        [[1]],
    ]


def test_the_search_tries_every_pair_in_both_languages(octave, tmp_path, monkeypatch):
    """With a stub for svmTrain, which is right only at the pair that Xval names."""
    pairs = list(zip(GRID_VALUES, np.roll(GRID_VALUES, 3), strict=True))
    cases = [(X4, y4, [[C, gaussianKernel([0], [0.1], sigma)]], [1]) for C, sigma in pairs]
    module = import_module("mlclass.ex6.dataset3Params")
    monkeypatch.setattr(module, "svmTrain", lambda X, y, C, kernel: [C, kernel(X4[0], X4[1] / 10)])
    monkeypatch.setattr(module, "svmPredict", lambda model, X: np.allclose(X, model, 1e-12, 0))
    bare = inspect.unwrap(dataset3Params)
    assert [bare(*map(np.array, case)) for case in cases] == pairs

    train, predict = tmp_path / "svmTrain.m", tmp_path / "svmPredict.m"
    train.write_text("function m = svmTrain(X, y, C, k)\n m = [C, k(0, 0.1)];\nend")
    predict.write_text("function p = svmPredict(m, X)\n p = all(abs(X - m) <= 1e-12 * m);\nend")
    m_file = SPECS_BY_KEY["ex6/dataset3Params"].m_file
    replies = octave.run(m_file, cases, nout=2, first=[train, predict])
    assert [tuple(each.item() for each in reply.outputs) for reply in replies] == pairs


def test_the_model_is_a_struct():
    model = pickle.loads(pickle.dumps(svmTrain(X4, y4, 10, linearKernel)))
    assert list(model) == ["X", "y", "alphas", "b", "w", "kernelFunction"]
    assert model.kernelFunction is linearKernel
    assert [model["b"], *model.w] == pytest.approx([-1, 0, 2 / 3])
    for example in [1, 2], [[1, 2]], [[1], [2]]:
        assert svmPredict(model, example).tolist() == [1]
    as_columns = {k: np.c_[v] if k in ("y", "alphas", "w") else v for k, v in model.items()}
    assert svmPredict(as_columns, X4).tolist() == y4.tolist()


# Speed: each decorator against the body beneath it


@pytest.mark.parametrize("sigma", [0, 2])
def test_small_working_sets_match_the_bare_body(monkeypatch, sigma):
    X, y = load_examples("spamTrain")
    X, y = X[:150, ::8], y[:150]
    for name, size in (
        ("MAX_SINGLE_SET_ROWS", 10),
        ("NEW_ROWS_PER_SET", 10),
        ("MAX_STORED_ROWS", 30),
    ):
        monkeypatch.setattr(working_sets, name, size)
    monkeypatch.setattr(kernels, "BLOCK_ENTRIES", 1)
    monkeypatch.setattr(kernels, "MAX_STORED_ROWS", 30)
    fast = svmTrain(X, y, 1, build_kernel(sigma), 1e-8)

    module = import_module("mlclass.ex6.svmTrain")
    monkeypatch.setattr(module, "smo", inspect.unwrap(module.smo))
    monkeypatch.setattr(module, "kernel_matrix", lambda A, B, _: compute_gram_matrix(A, B, sigma))
    bare = svmTrain(X, y, 1, build_kernel(sigma), 1e-8)
    np.testing.assert_allclose(
        compute_decisions(fast, X, sigma), compute_decisions(bare, X, sigma), atol=1e-6
    )


@pytest.mark.parametrize("max_single_set_rows", [1000, 10])
def test_warm_start_matches_cold_start(monkeypatch, max_single_set_rows):
    monkeypatch.setattr(working_sets, "MAX_SINGLE_SET_ROWS", max_single_set_rows)
    X, y, Xval, _ = generate_waves(50)

    def search():
        pairs = itertools.product([(s, build_kernel(s)) for s in (0.03, 0.3, 10)], GRID_VALUES)
        return [compute_decisions(svmTrain(X, y, C, k, 1e-9), Xval, s) for (s, k), C in pairs]

    np.testing.assert_allclose(kernels.enable_warm_start(search)(), search(), atol=1e-6)


def test_parameter_search_matches_its_bare_body():
    assert dataset3Params(*generate_waves(50)) == inspect.unwrap(dataset3Params)(
        *generate_waves(50)
    )


def test_a_tie_goes_to_the_lowest_C_and_then_the_lowest_sigma():
    X, y = [[0.0], [0.001], [5], [5.001]], [0, 0, 1, 1]
    assert dataset3Params(X, y, X, y) == dataset3Params(X, [1] * 4, X, y) == (0.01, 0.01)


@pytest.mark.parametrize("sigma", [0, 0.3])
def test_memory_does_not_grow_as_m_squared(sigma):
    X = np.random.default_rng(0).uniform(-1, 1, (20_000, 2))
    y = X[:, 0] > 0
    X[y, 0] += 0.1
    tracemalloc.start()
    try:
        pred = svmPredict(svmTrain(X, y, 1, build_kernel(sigma)), X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (pred == y).all()
    assert peak < 30e6  # the kernel matrix is 3,200 MB


# Bad input

MODEL = svmTrain(X4, y4, 1, linearKernel)


@pytest.mark.parametrize(
    ("function", "args", "message"),
    [
        (gaussianKernel, ([1, 2], [1, 2, 3], 1), "x1 has 2 entries but x2 has 3"),
        (gaussianKernel, ([1, 2], [1, 2], 0), "sigma is 0, but must be above 0"),
        (linearKernel, (X4, X4), r"x1 has shape \(4, 2\), but must be a vector"),
        (svmTrain, (X4, 2 * y4 - 1, 1, linearKernel), "Y holds -1, but must hold only 0 and 1"),
        (svmTrain, (X4, y4[:3], 1, linearKernel), "X has 4 rows but Y has 3 entries"),
        (svmTrain, (X4, y4, -1, linearKernel), "C is -1, but must be above 0"),
        (svmTrain, (X4, y4, 1, "linear"), "'linear', but must be a function of two examples"),
        (svmTrain, (X4, y4, 1, np.multiply), "kernelFunction's result has shape"),
        (svmTrain, (X4, y4, 1, lambda a, b: np.nan), "kernelFunction's result is nan"),
        (svmTrain, (X4, y4, 1, build_kernel(-1)), "sigma is -1, but must be above 0"),
        (svmTrain, (X4, y4, 1, linearKernel, 0), "tol is 0, but must be above 0"),
        (svmPredict, (X4, MODEL), "model must be what svmTrain returns"),
        (svmPredict, (MODEL, np.eye(3)), "but the model was trained on 2 features"),
        (svmPredict, (MODEL | {"b": np.nan}, X4), "model.b is NaN"),
        (svmPredict, (MODEL | {"y": [1]}, X4), "needs a y and an alpha per row"),
        (dataset3Params, (X4, y4, X4[:, :1], y4), "X has 2 columns but Xval has 1"),
        (dataset3Params, (X4, y4, X4, y4 + 1), "yval holds 2, but must hold only 0 and 1"),
    ],
)
def test_invalid_argument_raises_descriptive_error(function, args, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(*args)


@pytest.mark.parametrize(("draw", "sigma"), [(visualizeBoundaryLinear, 0), (visualizeBoundary, 1)])
def test_the_drawn_boundary_is_where_f_is_0(pyplot, draw, sigma):
    X, y = load_examples("ex6data1")
    model = svmTrain(X, y, 1, build_kernel(sigma))
    axes = draw(X, y, model)
    [path] = axes.collections[0].get_paths()
    assert np.abs(compute_decisions(model, path.vertices, sigma)).max() < 0.01
    assert axes.get_xlim()[0] < X[:, 0].min()  # no marker is cut in half


# Where we differ on purpose. course_svm/ follows the course's method.


@pytest.fixture
def run_in_octave(octave):
    def run(directory, name, *args):
        path = get_reference_path("ex6")
        [reply] = octave.run((directory or path[0]) / f"{name}.m", [args], nout=1, path=path)
        assert reply.error is None
        return reply.outputs[0]

    return run


def build_gaussian_handle(sigma):
    return Handle(f"@(x1, x2) gaussianKernel(x1, x2, {sigma})")


def test_course_solver_stops_before_the_optimum(run_in_octave):
    X, y = load_examples("ex6data1")
    course_model = run_in_octave(COURSE_SVM, "svmTrain", X, y, 100, Handle("@linearKernel"))
    dual, primal = compute_objectives(svmTrain(X, y, 100, linearKernel), X, y, 100, 0)
    assert dual == pytest.approx(primal, rel=1e-9)
    assert compute_dual_objective(course_model) < 0.99 * dual


def test_course_solver_is_within_tolerance_on_the_parity_cases(run_in_octave):
    for X, y, C, _, *limits in (
        case.args for case in SPECS_BY_KEY["ex6/svmTrain"].generate_cases()
    ):
        course_model = run_in_octave(
            COURSE_SVM, "svmTrain", X, y, C, Handle("@linearKernel"), *limits
        )
        actual = svmTrain(X, y, C, linearKernel)
        assert compute_dual_objective(course_model) == pytest.approx(
            compute_dual_objective(actual), rel=SIMPLIFIED_SMO_RTOL
        )


def test_the_course_drops_b_for_a_gaussian_kernel(run_in_octave):
    X, y = np.array([[0.0], [1], [2], [3]]), np.array([0.0, 0, 0, 1])
    model = svmTrain(X, y, 10, build_kernel(0.5))
    far, packed = 9.0, model | {"kernelFunction": build_gaussian_handle(0.5)}  # there, f is b
    assert run_in_octave(COURSE_SVM, "svmPredict", packed, far) == 1
    assert run_in_octave(None, "svmPredict", packed, far) == svmPredict(model, [far]) == 0


def test_the_courses_narrowest_kernel_underflows(run_in_octave):
    """Powers of 0 are 0 even for close neighbours, and Inf if a square rounds to below 0."""
    X, y = np.array([[0.0], [0.002], [0.004], [0.5]]), np.array([0.0, 0, 0, 1])
    course_model = run_in_octave(COURSE_SVM, "svmTrain", X, y, 1, build_gaussian_handle(0.01))
    b = svmTrain(X, y, 1, build_kernel(0.01)).b
    assert b == pytest.approx(SVC(gamma=5000).fit(X, y).intercept_[0], abs=1e-3)
    assert not abs(course_model["b"] - b) < 0.1
    actual = run_in_octave(None, "svmTrain", X, y, 1, build_gaussian_handle(0.01))
    assert actual["b"] == pytest.approx(b, abs=1e-3)


@pytest.mark.parametrize(("directory", "label"), [(COURSE_SVM, 1), (None, 0)])
def test_trained_on_class_0_alone(run_in_octave, directory, label):
    model = run_in_octave(directory, "svmTrain", X4, np.zeros(4), 1, Handle("@linearKernel"))
    assert (run_in_octave(directory, "svmPredict", model, X4) == label).all()
    assert not svmPredict(svmTrain(X4, np.zeros(4), 1, linearKernel), X4).any()
