"""The calling conventions, and the error messages for invalid arguments."""

import copy
import inspect
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from mlclass import ex1, ex2, ex3, ex4, ex5
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._course.registry import SPECS_BY_KEY
from mlclass.common import add_ones, fmincg, fminunc, roll, unroll
from mlclass.common.validation import Matrix, Size, Vector, validate_arguments

COURSE_KEYS = [
    key for key, spec in SPECS_BY_KEY.items() if spec.port is None and spec.case_count > 1
]
RANDOM = ("ex4/randInitializeWeights", "ex7/kMeansInitCentroids")
X = np.array([[1.0, 2], [1, 3], [1, 5]])
y, labels, theta = np.array([1.0, 0, 1]), np.array([1.0, 2, 2]), np.array([0.5, -1])
nn_params = np.linspace(-1, 1, 12)  # 2-2-2


def get_arguments(key):
    """Return the first of the parity cases of `key`."""
    return replace(SPECS_BY_KEY[key], case_count=1).generate_cases()[0].args


def flatten_output(output):
    return output.ravel() if isinstance(output, np.ndarray) else output


INPUT_CONVERSIONS = {
    "columns": lambda a: a.reshape(len(a), -1),
    "lists": lambda a: a.tolist(),
    "pandas": lambda a: (
        pd.Series(a, index=-np.arange(1, len(a) + 1)) if a.ndim == 1 else pd.DataFrame(a)
    ),
    "Fortran order": np.asfortranarray,
    "objects": lambda a: a.astype(object),
}


@pytest.mark.parametrize(
    "key", [k for k in COURSE_KEYS if k not in RANDOM and k[-8:] != "gradient"]
)
def test_every_input_type_gives_the_same_result_and_is_not_modified(key):
    spec, args = SPECS_BY_KEY[key], get_arguments(key)
    expected = spec.call(*args)
    for name, convert in INPUT_CONVERSIONS.items():
        converted = [convert(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        before = copy.deepcopy(converted)
        for output, actual, expected_output in zip(
            spec.outputs, spec.call(*converted), expected, strict=True
        ):
            comparison = compare_values(
                flatten_output(actual),
                flatten_output(expected_output),
                Tolerance(spec.get_rtol(output, args), scale=Scale.ARRAY),
            )
            assert output == "~" or comparison, name
            assert not any(
                np.shares_memory(actual, a)
                for a in converted
                if type(a) is type(actual) is np.ndarray
            )
        for argument, original, arg in zip(converted, before, args, strict=True):
            assert not isinstance(arg, np.ndarray) or np.array_equal(argument, original)


@pytest.mark.parametrize("invalid_value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    "key", [key for key in COURSE_KEYS if "sigmoid" not in key and key != "ex3/fmincg"]
)
def test_nan_or_inf_in_any_array_is_named(key, invalid_value):
    spec, args = SPECS_BY_KEY[key], get_arguments(key)
    names = list(inspect.signature(spec.function).parameters)[
        : len(args) - len(spec.keywords.split())
    ]
    for i, name in enumerate(names + spec.keywords.split()):
        if isinstance(args[i], np.ndarray):
            invalid_array = args[i].astype(float)
            invalid_array.flat[-1] = invalid_value
            with (
                warnings.catch_warnings(action="error"),
                pytest.raises(ValueError, match=rf"^{name}\b"),
            ):
                spec.call(*args[:i], invalid_array, *args[i + 1 :])


@pytest.mark.parametrize("shape", [(2,), (2, 1), (1, 2)])
def test_gradient_and_theta_outputs_have_the_shape_of_theta(shape):
    t = theta.reshape(shape)
    outputs = [
        ex1.gradientDescent(X, y, t, 0.01, 3)[0],
        ex2.costFunction(t, X, y)[1],
        ex2.costFunctionReg(theta=t, X=X, y=y, lambda_=1)[1],
        ex2.logistic_descent(X, y, t, 0.01, 3)[0],
        ex4.computeNumericalGradient(lambda t: ex1.computeCost(X, y, t), t),
        ex5.linearRegCostFunction(X, y, t, 1)[1],
        fmincg(lambda t: ex2.costFunctionReg(t, X, y, 1), t, 2)[0],
        fminunc(lambda t: ex2.costFunctionReg(t, X, y, 1), t)[0],
    ]
    assert {output.shape for output in outputs} == {shape}
    assert ex4.nnCostFunction(nn_params[:, None], 2, 2, 2, X, labels, 1)[1].shape == (12, 1)


def test_scalars_are_floats_and_other_vectors_are_1d():
    costs = [ex1.computeCost(X, y, theta), ex2.costFunction(theta, X, y)[0], ex2.sigmoid(0)]
    assert all(type(J) is float for J in costs)
    assert ex1.normalEqn(X, y[:, None]).shape == (2,)
    assert ex1.featureNormalize(X)[1].shape == (2,)
    assert ex1.featureNormalize(y)[0].shape == (3,)
    assert ex2.predict(theta, X[0]).shape == (1,)
    assert ex2.mapFeature(2, 3).shape == (1, 28)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_narrow_types_are_widened_before_any_arithmetic():
    assert ex5.polyFeatures(np.array([200], np.uint8), 12)[0, -1] == pytest.approx(200.0**12)
    assert ex2.sigmoid(np.array([1], np.uint8)) == ex2.sigmoid(1.0)
    assert ex2.sigmoid(np.float32([1])).dtype == np.float64
    assert (
        ex2.costFunction(np.matrix(theta), np.matrix(X), y == 1)[0]
        == ex2.costFunction(theta, X, y)[0]
    )


INVALID_CALLS = [
    (
        lambda: ex1.computeCost(X[:, 1:], y, theta),
        "X has 1 column but theta has 2 entries: add the column of ones",
    ),
    (
        lambda: ex1.computeCost(X, y, [1]),
        "X has 2 columns but theta has 1 entry: each column needs one",
    ),
    (
        lambda: ex1.computeCost(X, [1], theta),
        "X has 3 rows but y has 1 entry: each needs one per example",
    ),
    (lambda: ex1.computeCost(X.T, y, theta), "is X transposed"),
    (
        lambda: ex1.computeCost(y, y, theta),
        r"X has shape \(3,\), but must be a matrix: for one feature",
    ),
    (lambda: ex1.computeCost(X, X, theta), r"y has shape \(3, 2\), but must be a vector"),
    (lambda: ex1.computeCost(X, y[None, None], theta), "y has shape .* must be a vector"),
    (lambda: ex1.computeCost(X[:0], y[:0], theta), "X has no rows"),
    (lambda: ex1.computeCost(X[:, :0], y, theta), "X has no columns"),
    (lambda: ex1.computeCost(X, y, []), "theta is empty"),
    (lambda: ex1.computeCost(X * 1j, y, theta), "X is complex"),
    (lambda: ex1.computeCost(X, ["1", "0", "1"], theta), r"y holds text \('1'\)"),
    (lambda: ex1.computeCost(X, pd.Series([1, "2", 3]), theta), "y holds text"),
    (lambda: ex1.computeCost(X, [1, None, 3], theta), "y holds None"),
    (lambda: ex1.computeCost(X, np.array([1, 1j, 3], object), theta), "y holds 1j"),
    (lambda: ex1.computeCost(X, np.array([1, 2, 3], "timedelta64[s]"), theta), "y holds"),
    (lambda: ex1.computeCost([[1, 2], [1]], y, theta), "X is ragged"),
    (lambda: ex1.computeCost(scipy.sparse.csr_array(X), y, theta), "X is a sparse matrix"),
    (lambda: ex1.computeCost(X, np.ma.masked_equal(y, 0), theta), "y has masked entries"),
    (lambda: ex1.computeCost(X, [1, np.nan, 0], theta), r"y\[1\] is NaN.*missing value"),
    (lambda: ex1.computeCost(X * [1, np.inf], y, theta), r"X\[0, 1\] is Inf.*overflow"),
    (lambda: ex1.computeCost(X, y), "missing 1 required positional argument: 'theta'"),
    (lambda: ex1.computeCost(X, y, theta, 1), "takes 3 positional arguments but 4"),
    (lambda: ex1.computeCost(X, y, theta, y=y), "multiple values for argument 'y'"),
    (
        lambda: ex1.gradientDescent(X, y, theta, 400, 0.01),
        "num_iters is 0.01, but must be an integer",
    ),
    (lambda: ex1.gradientDescent(X, y, theta, 0.01, -1), "num_iters is -1"),
    (lambda: ex1.gradientDescent(X, y, theta, -0.01, 1), "alpha is -0.01, but cannot be negative"),
    (lambda: ex1.gradientDescent(X, y * np.nan, theta, 0.01, 0), r"y\[0\] is NaN"),
    (lambda: ex1.featureNormalize(X, scale="max"), "scale is 'max', but must be 'std' or 'range'"),
    (lambda: ex1.featureNormalize(X * 1e200), "too large or too small for float64"),
    (lambda: ex1.power_features([4, -1], [0.5]), "x holds -1, which has no real power 0.5"),
    (lambda: ex1.power_features([4, 0], [-1]), "x holds 0, which has no power -1"),
    (lambda: ex1.plotData(y, theta), "x has 3 entries but y has 2"),
    (lambda: ex2.sigmoid([0, np.nan]), r"z\[1\] is NaN"),
    (lambda: ex2.costFunction(theta, X, labels), "y holds 2, but must hold only 0 and 1"),
    (lambda: ex2.costFunction(theta, X, [0, 0.5, 1]), "y holds 0.5"),
    (lambda: ex2.costFunctionReg(theta, X, y, -1), "lambda_ is -1, but cannot be negative"),
    (lambda: ex2.costFunctionReg(theta, X, y, np.nan), "lambda_ is nan, but must be finite"),
    (lambda: ex2.costFunctionReg(theta, X, y, y), "lambda_ has shape .* in the course's order"),
    (lambda: ex2.mapFeature(y, theta), "X1 has 3 entries but X2 has 2"),
    (lambda: ex2.mapFeature(y, y, degree=0), "degree is 0"),
    (lambda: ex2.train_logistic(X, y, 1, method="newton"), "method is 'newton'"),
    (lambda: ex2.plotData(add_ones(X), y), "plotData draws two features"),
    (lambda: ex2.plotDecisionBoundary(theta, X, y), "X has 2 columns"),
    (lambda: ex2.plotDecisionBoundary([1], X[:, :1], y), "X has 1 columns"),
    (lambda: ex3.oneVsAll(X, y, 2, 1), "y holds 0, .* 1..2: labels start at 1"),
    (
        lambda: ex3.oneVsAll(X, labels + 1, 2, 1),
        "y holds 3, but labels are the integers 1..2$",
    ),
    (lambda: ex3.oneVsAll(X, [1, 1.5, 2], 2, 1), "y holds 1.5"),
    (
        lambda: ex3.predictOneVsAll(np.ones((4, 2)), X),
        "all_theta needs 3 columns.*leave out the column of ones",
    ),
    (
        lambda: ex3.predict(np.ones((4, 3)), np.ones((5, 2)), X),
        "Theta1 has 4 rows, so Theta2 needs 5 .* transposed",
    ),
    (lambda: ex3.predict(np.ones((4, 3)), np.ones((2, 4)), X), r"its shape is \(2, 4\)$"),
    (lambda: ex3.predict_network(np.ones((4, 3)), X), "Thetas must be a list"),
    (lambda: ex3.predict_network([np.ones((4, 5))], X), r"Thetas\[0\] needs 3 columns"),
    (lambda: ex3.predict_network([np.full((4, 3), np.nan)], X), r"Thetas\[0\]\[0, 0\] is NaN"),
    (lambda: ex3.displayData(np.ones((4, 7))), "X has 7 columns, which make no image 3 wide"),
    (
        lambda: ex4.nnCostFunction(nn_params, 1, 2, 2, X, labels, 0),
        "input_layer_size is 1: leave out",
    ),
    (lambda: ex4.nnCostFunction(nn_params, 3, 2, 2, X, labels, 0), "input_layer_size is 3$"),
    (
        lambda: ex4.nnCostFunction(nn_params, 2, 3, 2, X, labels, 0),
        "12 entries, but a 2-3-2 network has 17",
    ),
    (
        lambda: ex4.train_network(X, labels, 3, 2, 0, initial_nn_params=nn_params),
        "initial_nn_params has 12",
    ),
    (lambda: ex4.train_network(X, labels, (3, 0), 2, 0), "hidden_layer_size is 0"),
    (lambda: ex4.computeNumericalGradient(3.2, theta), "the cost must be a function, not float"),
    (lambda: ex4.computeNumericalGradient(lambda t: t, theta), r"J has shape \(2,\)"),
    (lambda: ex5.learningCurve(X, y, X[:, 1:], y, 0), "X has 2 columns but Xval has 1"),
    (lambda: ex5.learningCurve(X, y, X, theta[:1], 0), "Xval has 3 rows but yval has 1"),
    (lambda: ex5.learningCurve(X, y, X, y, 0, sizes=[4]), "sizes goes up to 4, but X has 3 rows"),
    (lambda: ex5.validationCurve(X, y, X, y, lambda_vec=[1, -1]), "lambda_vec is -1"),
    (lambda: ex5.average_learning_curve(X, y, X * np.nan, y, 0), r"Xval\[0, 0\] is NaN"),
    (lambda: ex5.select_model(X, y, X, y, y, y), "X has 2 columns but Xtest has 1"),
    (lambda: ex5.polynomial_terms(np.ones((1000, 400)), 4), "1,093,567,500 terms .* 1,073,741,824"),
    (lambda: ex5.select_model(X, y, X, y, X[[0] * 99], y[[0] * 99], degrees=[1, 9000]), "99 rows"),
    (lambda: ex1.featureNormalize([1e-200, 2e-200]), "scale the features first"),
    (lambda: ex5.split_data(X, y, fractions=(60, 40)), "fractions add up to 100"),
    (lambda: ex5.split_data(X, y, fractions=(0.6, 0.2)), "fractions add up to 0.8"),
    (lambda: fmincg(lambda t: (1, t), theta, (5, np.nan)), "must be an integer N or a pair"),
    (lambda: ex5.split_data(X, y), "X has 3 rows, too few"),
    (lambda: ex5.worst_examples(y, X), "labels start at 1"),
    (lambda: ex5.plotFit(0, 1, theta, theta, theta, 2), "need 2, 2 and 3 entries"),
    (lambda: ex5.plotFit(1, 0, theta, theta, y, 2), "min_x is 1, which is above max_x"),
    (lambda: fmincg(lambda t: t @ t, theta), r"must return two values, \(J, grad\)"),
    (lambda: fmincg(lambda t: (1, y), theta), "the gradient has 3 entries for 2 parameters"),
    (lambda: fmincg(lambda t: (1, t), theta, {"TolFun": 1}), "only MaxIter can be set"),
    (lambda: fmincg(lambda t: (1, t), theta, 2.5), "must be an integer N or a pair"),
    (lambda: fmincg(lambda t: (1, t), theta, (1, 2, 3)), "must be an integer N or a pair"),
    (lambda: fmincg(lambda t: (1, t), [np.nan]), r"X\[0\] is NaN"),
    (lambda: roll(nn_params, 2, 2, 1), "nn_params has 12 entries, but layers of .* hold 9"),
    (lambda: roll(nn_params, 2, 3, 2), "nn_params has 12 entries, but layers of .* hold 17"),
]


@pytest.mark.parametrize(
    ("call", "message"), INVALID_CALLS, ids=[message for _, message in INVALID_CALLS]
)
def test_invalid_argument_error_names_the_likely_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_pandas_objects_with_mismatched_labels_are_rejected():
    table = pd.DataFrame({"ones": 1.0, "x": np.arange(6.0), "y": 2 * np.arange(6.0)})
    X, shuffled = table[["ones", "x"]], table.sample(frac=1, random_state=0)
    for X_given, y_given in (X, shuffled.y), (X, shuffled[["y"]]), (X.drop(0), table.y.drop(3)):
        with pytest.raises(ValueError, match="X and y are pandas objects whose indexes differ"):
            ex1.normalEqn(X_given, y_given)
    with pytest.raises(ValueError, match=r"columns differ: .* X has ones and Xval has x"):
        ex5.learningCurve(X, table.y, X[["x", "ones"]], table.y, 0)
    with pytest.raises(ValueError, match="X has ones and theta has x"):
        ex1.computeCost(X, table.y, pd.Series({"x": 2, "ones": 0}))

    renumbered = table.y[2:].reset_index(drop=True)
    for pair in (shuffled[X.columns], shuffled.y), (X[2:], renumbered), (X, table.y.to_numpy()):
        assert ex1.normalEqn(*pair) == pytest.approx([0, 2])


def test_shapes_are_validated_for_any_parameter_name():
    @validate_arguments(points="m, n", centres="K, n", owner="m")
    def count_clusters(points: Matrix, centres: Matrix, owner: Vector, K: Size):
        return K

    assert count_clusters(X, X[:2], y, 2) == 2
    with pytest.raises(ValueError, match="centres has 2 rows but K is 3: is centres transposed"):
        count_clusters(X, X.T, y, 3)
    with pytest.raises(ValueError, match="centres has 3 rows but K is 2"):
        count_clusters(X, X, y, 2)
    with pytest.raises(TypeError, match="no parameter point to check"):
        validate_arguments(point="m")(count_clusters)


def test_calls_within_a_callback_are_validated():
    def progress(step, J):
        ex1.computeCost(X, y[:2], theta)

    with pytest.raises(ValueError, match="X has 3 rows but y has 2"):
        ex2.train_logistic(X, y, 1, progress=progress)
    assert ex1.computeCost(X.tolist(), y.tolist(), theta.tolist()) > 0


def test_roll_undoes_unroll():
    Thetas = roll(nn_params, 2, 2, 2)
    assert Thetas[0][1, 0] == nn_params[1]
    assert unroll(*Thetas).tolist() == nn_params.tolist()


@pytest.mark.parametrize("num_iters", [1, 5, 2000])
@pytest.mark.parametrize("descent", [ex1.gradientDescent, ex2.logistic_descent])
def test_diverging_gives_the_history_and_one_warning(descent, num_iters):
    with pytest.warns(RuntimeWarning, match="diverging with alpha = 30:") as caught:
        _, J_history = descent(X, y, [0, 0], 30, num_iters)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert J_history.shape == (num_iters,)


def test_a_cost_that_fell_and_now_rises_is_diverging():
    with pytest.warns(RuntimeWarning, match="alpha"):
        _, J = ex1.gradientDescent(np.diag([1.0, 2]), [100, 0.01], [0, 0], 1.1, 12)
    assert J[-2] < J[-1] < J[0]


def test_first_step_is_compared_with_the_initial_cost(recwarn):
    _, J = ex1.gradientDescent([[1.0]], [1], [0], 0.1, 1)  # a step of alpha = 1 would reach J = 0
    assert J == pytest.approx([0.405])
    assert not recwarn


@pytest.mark.filterwarnings("error")
def test_rounding_at_the_minimum_is_not_divergence():
    exact = X @ [0.1, 0.7]
    for target, start in (y, [0, 0]), (exact, [0, 0]), (exact, ex1.normalEqn(X, exact)):
        for num_iters in 0, 1, 2, 7, 3001:
            assert len(ex1.gradientDescent(X, target, start, 0.1, num_iters)[1]) == num_iters


@pytest.mark.parametrize("units", [1e-15, 1e15])
def test_divergence_does_not_depend_on_the_units_of_y(units):
    with pytest.warns(RuntimeWarning, match="alpha"):
        ex1.gradientDescent(X, y * units, [0, 0], 0.2, 3)
