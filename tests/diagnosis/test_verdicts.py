"""The verdict on tables with a known generating model, for several seeds."""

import numpy as np
import pytest

from mlclass.diagnosis import diagnose
from mlclass.diagnosis.messages import ADVICE


def build_curve_generator(f, m, noise, n=1):
    def generate_table(rng):
        X = rng.uniform(-3, 3, (m, n))
        return np.c_[X, f(X[:, 0]) + noise * rng.normal(size=m)]

    return generate_table


def build_circle_generator(m, flipped=0.0):
    def generate_table(rng):
        X = rng.normal(size=(m, 2))
        return np.c_[X, ((X**2).sum(axis=1) < 1.4) ^ (rng.random(m) < flipped)]

    return generate_table


def make_wide_table(rng):
    X = rng.normal(size=(40, 60))
    return np.c_[X, X.sum(axis=1)]


make_line = build_curve_generator(lambda x: 2 * x + 1, 200, 0.5)
CASES = {
    "line": (make_line, {}, "good-fit", 1),
    "exact line": (build_curve_generator(lambda x: 2 * x, 30, 0), {}, "good-fit", 1),
    "noisy line": (build_curve_generator(lambda x: 2 * x, 200, 3), {}, "good-fit", 1),
    "parabola": (build_curve_generator(np.square, 200, 0.5), {}, "good-fit", 2),
    "circle": (build_circle_generator(300), {}, "good-fit", 2),
    "parabola as a line": (
        build_curve_generator(np.square, 200, 0.5),
        {"degree": 1},
        "high-bias",
        1,
    ),
    "gentle curve as a line": (
        build_curve_generator(lambda x: (x + 3) ** 2, 200, 1),
        {"degree": 1},
        "high-bias",
        1,
    ),
    "circle as a line": (build_circle_generator(60), {"degree": 1}, "high-bias", 1),
    "huge lambda": (make_line, {"lambda_": 1e6}, "high-bias", 1),
    "huge lambda, classes": (
        build_circle_generator(200),
        {"degree": 2, "lambda_": 1e5},
        "high-bias",
        2,
    ),
    "nothing to learn": (build_curve_generator(np.zeros_like, 200, 1), {}, "good-fit", 1),
    "few rows": (
        build_curve_generator(np.sin, 20, 0.3),
        {"degree": 8, "lambda_": 0},
        "high-variance",
        8,
    ),
    "few rows, classes": (
        build_circle_generator(40, 0.1),
        {"degree": 6, "lambda_": 0},
        "high-variance",
        6,
    ),
    "more columns than rows": (make_wide_table, {}, "high-variance", 1),
}


@pytest.mark.parametrize("seed", range(2))  # tools/measure_verdicts.py has many more
@pytest.mark.parametrize("case", CASES)
def test_verdict_and_degree(case, seed):
    generate_table, options, verdict, degree = CASES[case]
    result = diagnose(generate_table(np.random.default_rng(seed)), seed=seed, **options)
    assert (result.verdict, result.degree) == (verdict, degree)


def test_advice_names_a_better_model_only_if_there_is_one(get_values):
    rng = np.random.default_rng(0)
    result = diagnose(build_circle_generator(200)(rng), degree=1)
    assert next(code for code in result.codes if code in ADVICE) == "use-selected-model"
    assert get_values(result, "use-selected-model")["degree"] == 2
    assert diagnose(build_curve_generator(np.zeros_like, 200, 1)(rng)).codes[-1] == "add-features"


def test_a_network_learns_a_circle_without_polynomial_terms():
    result = diagnose(build_circle_generator(120)(np.random.default_rng(0)), model="network")
    assert (result.verdict, result.degree) == ("good-fit", 1)
    assert result.predict([[0, 0], [2, 2]]).tolist() == [1, 0]


def test_step_function_is_high_bias_and_the_degree_limit_is_noted(get_values):
    rng = np.random.default_rng(0)
    hour = rng.uniform(0, 24, 600)
    riders = 50 * (hour > 18) + rng.normal(size=600)
    result = diagnose({"hour": hour, "riders": riders})
    assert (result.verdict, result.close, result.tells_little) == ("high-bias", False, False)
    assert result.error_reference < result.error_target < result.error_val_range[0]
    assert result.codes[:4] == [
        "degree-limit",
        "underfits",
        "increase-degree",
        "use-flexible-model",
    ]
    assert get_values(result, "increase-degree")["next_degree"] == 9


@pytest.mark.parametrize("seed", range(3))
def test_uninformative_inputs_are_reported_and_are_not_bias(seed):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    result = diagnose(X, X[:, 0] + rng.exponential(4, 600), seed=seed)
    assert (result.verdict, result.tells_little) == ("good-fit", True)
    assert {"uninformative-inputs", "add-features"} <= set(result.codes)


def test_low_confidence_is_reported():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 200))
    result = diagnose({"x": x, "y": x + 0.7 * x**2 + noise}, degree=1)  # near the target error
    assert 0.2 < result.confidence < 0.85
    assert result.close and "low-confidence" in result.codes


def test_skewed_classes_use_f1_at_a_tuned_threshold():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = np.where(rng.logistic(size=2000) < 3.5 * x - 7, "yes", "no")
    result = diagnose({"x": x, "default": y})
    (_, false), (missed, hits) = result.confusion
    rare = result.per_class[1]
    assert (rare["precision"], rare["recall"]) == (hits / (hits + false), hits / (hits + missed))
    assert result.mean_error_val == pytest.approx(1 - rare["f1"])
    assert result.threshold < 0.5 < rare["recall"]
    h = 1 / (1 + np.exp(-result.features(x) @ result.theta))
    assert ((result.predict(x) == "yes") == (h > result.threshold)).all()
    test = result.rows["test"]
    assert result.error_test == np.mean(result.predict(x[test]) != y[test])


@pytest.mark.parametrize(("rows", "verdict"), [(40, "good-fit"), (1, "high-variance")])
def test_missed_class_is_named(get_values, rows, verdict):
    y = np.repeat(["sun", "rain", "drizzle"], [200, 200, rows])
    x = 9 * (y == "rain") + np.random.default_rng(0).normal(size=len(y))
    result = diagnose({"x": x, "weather": y}, seed=1)
    assert result.verdict == verdict
    values = get_values(result, "missed-classes")
    assert (values["min_f1"], values["classes"]) == (0.5, ["drizzle"])


def test_advised_degree_is_within_the_limits(get_values):
    X = np.random.default_rng(0).normal(size=(60, 200))
    result = diagnose(X, X[:, 0] ** 2)
    assert "20,300" in get_values(result, "only-degree-one")["cause"]  # features at degree 2
    assert not {"increase-degree", "use-selected-model"} & set(result.codes)


def generate_logistic_table(m, intercept, scale, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(m, 3))
    return X, rng.logistic(size=m) < intercept + scale * X @ [1.2, -0.9, 0]


@pytest.mark.parametrize(
    ("m", "intercept", "scale"), [(200, 0, 0.3), (400, -2, 1), (1000, -3, 1), (1000, -3.5, 0.5)]
)
def test_true_logistic_model_is_not_high_bias(m, intercept, scale):
    assert diagnose(generate_logistic_table(m, intercept, scale, seed=m)).verdict == "good-fit"


def test_underfitting_model_of_skewed_classes_is_high_bias():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = rng.logistic(size=1000) < (X**2).sum(axis=1) - 6
    assert diagnose(X, y, degree=1).verdict == "high-bias"
