"""A closed form is used only for a kernel that is proved to have it. Any other runs as written."""

import functools
import inspect
import tracemalloc
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from mlclass import ex6
from mlclass._course.ex6 import KERNELS
from mlclass._course.function_parity import convert_arguments
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.spec import get_reference_path
from mlclass.common import load_dataset
from mlclass.common.acceleration import kernels
from mlclass.common.acceleration.kernels import GaussianFormula, compute_linear_matrix
from mlclass.ex6 import gaussianKernel, linearKernel, svmPredict, svmTrain
from mlclass.ex6.kernel_matrix import kernel_matrix
from mlclass.ex6.validation import to_model
from mlclass.parity import Handle

SIGMA, SIGMAS = 2.0, np.array([1.0, 2])
X = np.random.default_rng(0).normal(size=(12, 2))
y = 1.0 * (X[:, 0] * X[:, 1] > 0)
compute_bare_matrix = inspect.unwrap(kernel_matrix)


def find_formula(kernel):
    return kernels.find_closed_form(kernel, linearKernel, gaussianKernel)


def compute_decisions(model, X):
    K = compute_bare_matrix(X, model.X, model.kernelFunction)
    return K @ (model.alphas * model.y) + model.b


def build_closure(values, index):
    return lambda a, b: gaussianKernel(a, b, values[index])


def forward_with_docstring(a, b, sigma=2):
    """A docstring adds no instruction."""
    return gaussianKernel(a, b, sigma=sigma)


@pytest.mark.parametrize(
    "kernel",
    [
        partial(gaussianKernel, sigma=2),
        partial(gaussianKernel, sigma=np.array([[2.0]])),
        lambda a, b: gaussianKernel(a, b, 2),
        lambda a, b: gaussianKernel(b, a, SIGMA),
        lambda a, b: ex6.gaussianKernel(x2=b, x1=a, sigma=SIGMAS[1]),
        build_closure([1, 2], 1),
        forward_with_docstring,
        partial(lambda a, b, width: forward_with_docstring(a, b, width), width=2.0),
    ],
)
def test_forwarding_wrapper_has_the_gaussian_formula(kernel):
    assert find_formula(kernel) == GaussianFormula(2)


def test_forwarding_wrapper_has_the_linear_formula():
    for kernel in linearKernel, partial(linearKernel), lambda a, b: linearKernel(a, b):
        assert find_formula(kernel) is compute_linear_matrix


def test_registered_kernels_reach_svmTrain_unwrapped():
    """A wrapper would hide the closed form, and make parity and bench call it for each pair."""
    linear, gaussian, _ = KERNELS
    training = SPECS_BY_KEY["ex6/svmTrain"].bind(X, y, 1, linear)
    prediction = SPECS_BY_KEY["ex6/svmPredict"].bind({"kernelFunction": gaussian}, X)
    assert find_formula(training.args[3]) is compute_linear_matrix
    assert find_formula(prediction.args[0]["kernelFunction"]) == GaussianFormula(0.9)
    assert convert_arguments([linear, {"k": gaussian}]) == (
        Handle(linear.octave),
        {"k": Handle(gaussian.octave)},
    )


@functools.wraps(linearKernel)
def double_linear_kernel(x1, x2):
    return 2 * linearKernel(x1, x2)


def modify_arguments(a, b):
    a[0] = 0
    return linearKernel(a, b)


def shadow_name(linearKernel):
    return lambda a, b: linearKernel(a, b)


class DoublingPartial(partial):
    def __call__(self, *args):
        return 2 * super().__call__(*args)


OTHER_KERNELS = {
    "polynomial": lambda a, b: (1 + a @ b) ** 2,
    "user's own linear": lambda a, b: a @ b,
    "scaled result": lambda a, b: 2 * linearKernel(a, b),
    "clipped result": lambda a, b: min(linearKernel(a, b), 1),
    "result passed to a call": lambda a, b: np.tanh(linearKernel(a, b)),
    "branch on an argument": lambda a, b: 0 if a[0] > 1 else linearKernel(a, b),
    "branch on the result": lambda a, b: linearKernel(a, b) or 1,
    "scaled arguments": lambda a, b: gaussianKernel(2 * a, 2 * b, 1),
    "sliced arguments": lambda a, b: gaussianKernel(a[:1], b[:1], 1),
    "indexed arguments": lambda a, b: gaussianKernel(a[0], b[0], 1),
    "repeated argument": lambda a, b: linearKernel(a, a),
    "constant argument": lambda a, b: linearKernel(a, SIGMAS),
    "sigma from an argument": lambda a, b: gaussianKernel(a, b, 1 + a @ a),
    "sigma from an object": partial(
        lambda a, b, options: gaussianKernel(a, b, options.sigma), options=SimpleNamespace(sigma=1)
    ),
    "functools.wraps": double_linear_kernel,
    "modified argument": modify_arguments,
    "shadowed name": shadow_name(lambda a, b: a @ b + 1),
    "subclass of partial": DoublingPartial(linearKernel),
}


@pytest.mark.parametrize("kernel", OTHER_KERNELS.values(), ids=OTHER_KERNELS)
def test_other_kernel_is_evaluated_as_written(kernel):
    assert find_formula(kernel) is None
    expected = np.array([[kernel(a.copy(), b.copy()) for b in X] for a in X])
    A = X.copy()
    np.testing.assert_array_equal(kernel_matrix(A, A, kernel).get_submatrix(range(12)), expected)
    np.testing.assert_allclose(kernel_matrix(A[:5], A, kernel) @ y, expected[:5] @ y, atol=1e-13)
    np.testing.assert_array_equal(A, X)


def call_recursively(a, b):
    return call_recursively(a, b)


@pytest.mark.parametrize(
    ("kernel", "error"),
    [
        (gaussianKernel, TypeError),
        (partial(linearKernel, sigma=1), TypeError),
        (lambda a, b: gaussianKernel(a, b, 1, sigma=1), TypeError),
        (lambda a: linearKernel(a, a), TypeError),
        (lambda a, b: gaussianKernel(a, b, SIGMAS[2]), IndexError),
        (call_recursively, RecursionError),
    ],
)
def test_invalid_wrapper_raises_its_own_error(kernel, error):
    with pytest.raises(error):
        svmTrain(X, y, 1, kernel)


@given(
    exponent=st.integers(-150, 140),
    offset=st.sampled_from([0, 1e3, 1e9]),
    width=st.sampled_from([0, 1e-4, 0.03, 1, 1e5]),  # 0 selects the linear kernel
    outlier=st.sampled_from([1, 1e6]),
)
def test_closed_form_equals_the_bare_body(exponent, offset, width, outlier):
    scale = 10.0**exponent
    A = scale * (np.vstack([X, X[:2], X[:2] + width, outlier * X[-1:]]) + offset)
    sigma = np.clip(width * scale, 1e-150, 1e150)
    kernel = partial(gaussianKernel, sigma=sigma) if width else linearKernel
    assert find_formula(kernel) is not None
    expected = compute_bare_matrix(A, A, kernel)
    tolerance = {"rtol": 1e-11, "atol": 1e-300 if width else 1e-15 * expected.max()}
    with np.errstate(all="ignore"):
        actual = kernel_matrix(A, A, kernel).get_submatrix(np.arange(len(A)))
        column = kernel_matrix(A, A[:3], kernel) @ np.array([0, 1.0, 0])
    np.testing.assert_allclose(actual, expected, **tolerance)
    np.testing.assert_allclose(column, expected[:, 1], **tolerance)


def test_distant_example_is_classified_by_its_tiny_kernel_values():
    model = svmTrain([[-1], [1]], [0, 1], 1, partial(gaussianKernel, sigma=0.01))
    assert model.b == 0
    assert svmPredict(model, [[-0.7], [0.7]]).tolist() == [0, 1]  # f is ±exp(-450)


@pytest.mark.parametrize(
    ("kernel", "scale"),
    [(lambda a, b: np.sqrt(a @ b), 1), (lambda a, b: np.exp(a @ b), 1e3), (linearKernel, 1e160)],
)
def test_non_finite_kernel_value_is_an_error(kernel, scale):
    message = r"kernelFunction's result is -?(nan|inf) for x1 = \[.*\] and x2 = \[.*\], but must be"
    with pytest.raises(ValueError, match=message):
        svmTrain(scale * X, y, 1, kernel)
    model = svmTrain(X, y, 1, linearKernel) | {"kernelFunction": kernel}
    with pytest.raises(ValueError, match=message):
        svmPredict(model | {"X": scale * model["X"]}, scale * X)


def test_other_kernel_trains_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(kernels, "MAX_STORED_ROWS", 30)
    monkeypatch.setattr(kernels, "BLOCK_ENTRIES", 100)
    monkeypatch.setattr("mlclass.common.acceleration.working_sets.MAX_SINGLE_SET_ROWS", 10)
    monkeypatch.setattr("mlclass.common.acceleration.working_sets.NEW_ROWS_PER_SET", 6)
    points = np.linspace([-1], [1], 400)
    points += np.sign(points)
    tracemalloc.start()
    try:
        model = svmTrain(points, points > 0, 10, lambda a, b: a[0] * b[0])
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.w == pytest.approx(1 / points[200])
    assert peak_bytes < 8 * 400**2 / 4


def test_stored_matrix_computes_each_row_once_and_only_when_used():
    computed = []
    matrix = kernels.StoredMatrix(lambda A, B: computed.append(len(A)) or A @ B.T, X)
    for rows in [7, 2], [2, 3, 7], range(12):
        np.testing.assert_allclose(matrix.get_rows(np.array(rows)), (X @ X.T)[rows], atol=1e-15)
    assert computed == [2, 1, 9]


def test_warm_start_is_not_reused_for_another_problem():
    def search():
        sigma, points = 1, X.copy()
        kernel = lambda a, b: gaussianKernel(a, b, sigma)  # noqa: E731
        models = [svmTrain(points, y, 1, kernel, 1e-9)]
        sigma = 0.3
        models.append(svmTrain(points, y, 1, kernel, 1e-9))
        points *= 2
        models.append(svmTrain(points, y, 1, kernel, 1e-9))
        models.append(svmTrain(points, y[::-1], 1, kernel, 1e-9))
        models.append(svmTrain(points, y[::-1], 0.1, kernel, 1e-9))
        return np.concatenate([[*model.alphas, model.b] for model in models])

    np.testing.assert_array_equal(kernels.enable_warm_start(search)(), search())


def train_polynomial_models(octave, X, y):
    """Return the models of both languages for the kernel (aᵀb + 1)², with C = 1."""
    model = svmTrain(X, y, 1, lambda a, b: (a @ b + 1) ** 2)
    [reply] = call_octave(octave, "svmTrain", (X, y, 1, Handle("@(a, b) (a' * b + 1) ^ 2")))
    return model, to_model("model", reply.outputs[0] | {"kernelFunction": model.kernelFunction})


def test_polynomial_kernel_agrees_with_libsvm_on_the_course_data(octave, course_data):
    data = load_dataset("ex2data1.txt", course_data)
    X, y = data[:, :2], data[:, 2]
    K = (X @ X.T + 1) ** 2
    libsvm = SVC(kernel="precomputed").fit(K, y)
    for model in train_polynomial_models(octave, X, y):
        np.testing.assert_array_equal(svmPredict(model, X), libsvm.predict(K))
        assert model.b == pytest.approx(libsvm.intercept_[0], rel=2e-3)  # its K is float32


def test_polynomial_kernel_reaches_the_optimum_on_overlapping_classes(octave):
    """libsvm does not converge here, so the proof is that the primal equals the dual."""
    data = load_dataset("ex2data1.txt")
    X, y = data[:, :2], data[:, 2]
    for model in train_polynomial_models(octave, X, y):
        norm = (compute_decisions(model, model.X) - model.b) @ (model.alphas * model.y)
        hinge = np.maximum(1 - (2 * y - 1) * compute_decisions(model, X), 0)
        assert model.alphas.sum() - norm / 2 == pytest.approx(norm / 2 + hinge.sum(), rel=1e-5)


def call_octave(octave, name, *cases, **options):
    path = get_reference_path("ex6")
    [m_file] = [file for directory in path if (file := directory / f"{name}.m").exists()]
    return octave.run(m_file, cases, nout=1, path=path, **options)


def test_octave_uses_a_closed_form_only_for_forwarding_handles(octave):
    forwarding = {
        "@linearKernel": linearKernel,
        "@(a, b) linearKernel(a, b)": linearKernel,
        "@(a, b) gaussianKernel(a, b, 1e-2)": partial(gaussianKernel, sigma=0.01),
        "@(a, b) gaussianKernel(a, b, 2)": partial(gaussianKernel, sigma=2),
    }
    others = [
        "@(a, b) a' * b",
        "@(a, b) linearKernel(a, a)",
        "@(a, b) min(linearKernel(a, b), 1)",
        "@(a, b) gaussianKernel(a, b, 2) * (2)",
        "@(a, b) gaussianKernel(a, b, a(1))",
        "@(a, b) gaussianKernel(2 * a, b, 2)",
    ]
    A = np.vstack([X, X + 0.01]) + 1e6
    cases = [(A, A, Handle(text)) for text in (*forwarding, *others)]
    matrices = [reply.outputs[0] for reply in call_octave(octave, "kernel_by_products", *cases)]
    for actual, kernel in zip(matrices, forwarding.values(), strict=False):
        np.testing.assert_allclose(actual, compute_bare_matrix(A, A, kernel), 1e-11, 1e-300)
    assert [K.size for K in matrices[len(forwarding) :]] == [0] * len(others)


def test_octave_calls_a_users_function_that_has_our_name(octave, tmp_path):
    m_file = tmp_path / "gaussianKernel.m"
    m_file.write_text("function s = gaussianKernel(a, b, sigma)\n s = a' * b + sigma;\nend\n")
    case = X, X, Handle("@(a, b) gaussianKernel(a, b, 2)")
    [reply] = call_octave(octave, "kernel_matrix", case, first=[m_file])
    np.testing.assert_allclose(reply.outputs[0], X @ X.T + 2)


def test_octave_rejects_a_non_finite_kernel_value(octave):
    [reply] = call_octave(octave, "svmTrain", (1e3 * X, y, 1, Handle("@(a, b) exp(a' * b)")))
    assert "kernelFunction's result is NaN or Inf" in reply.error
