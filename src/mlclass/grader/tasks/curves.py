"""Training for, and measuring, the learning and validation curves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass import ex5
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._course.samples import ProblemSize
from mlclass.ex5.validationCurve import LAMBDAS
from mlclass.grader.model.cases import OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.model.input_adapters import Array
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.output_adapters import OutputAdapter, chain_adapters
from mlclass.grader.model.task import Behaviour, Outputs, Parameters, Recognition, Task, mistake
from mlclass.grader.tasks import conventions
from mlclass.grader.tasks.conventions import TRAINING_RTOL, fix_example_counts, fix_feature_count

NAME_PATTERNS = conventions.NAME_PATTERNS | {"Xtest": r"x\w*test\w*", "ytest": r"y\w*test"}
PROBLEM_SIZES = (
    ProblemSize(m=5, n=1, m_val=9, lambda_=3.0),
    ProblemSize(m=6, n=2, m_val=11, lambda_=5.0),
)


def derive_training_roles(roles: RoleValues) -> RoleValues:
    """Return the further roles that a training function may take, for `roles`."""
    theta = np.zeros(roles["X"].shape[1])
    optimiser_roles = {"alpha": 0.1, "num_iters": 200}
    test_roles = {"Xtest": roles["X"][::-1], "ytest": roles["y"] + 1}
    return (
        optimiser_roles | test_roles | {"theta": theta, "cost_function": ex5.linearRegCostFunction}
    )


TRAINING_RECOGNITION = Recognition(
    excluded_operations=conventions.LOGISTIC_OPERATIONS,
    extension_operations=conventions.PREPROCESSING_OPERATIONS,
)
TRAINING_SAMPLING = Sampling(problem_sizes=PROBLEM_SIZES, derive_roles=derive_training_roles)
TRAINING_PARAMETERS = Parameters(
    name_patterns=NAME_PATTERNS,
    dimensions=(conventions.vary_included_ones, conventions.vary_data_layout),
    fixed_sizes=[fix_feature_count(1), *fix_example_counts(12)],
)
TRAINING_OUTPUTS = Outputs(rtol=TRAINING_RTOL)
TRAINING_BEHAVIOUR = Behaviour(trains=True)


def ignore_underdetermined_fits(actual: Array, case: TestCase, expected: Array) -> Array:
    """Return `actual` with its first entries from `expected`: at lambda 0, those are not unique."""
    underdetermined_count = 0 if case.lambda_ else case.X.shape[1]
    return np.concatenate([expected[:underdetermined_count], actual[underdetermined_count:]])


def restore_first_points(actual: Array, case: TestCase, expected: Array) -> Array | None:
    """Return the curve `actual`, with its one or two missing first points from `expected`."""
    return (
        np.append(expected[: len(expected) - len(actual)], actual)
        if 0 < len(expected) - len(actual) < 3
        else None
    )


STARTS_LATE = OutputAdapter(
    restore_first_points,
    define_message("curve-starts-late", "Its curve omits the smallest training sets."),
)
UNDERDETERMINED = OutputAdapter(ignore_underdetermined_fits)
PADDED = OutputAdapter(
    lambda actual, *_: None if actual[0] else actual[1:],
    define_message("unused-first-entry", "Its entry 0 is unused."),
)

TRAIN_LINEAR = Task(
    ("ex5/trainLinearReg",),
    recognition=replace(
        TRAINING_RECOGNITION,
        family=r"(train|fit)\w*(lin|reg)|ridge|linearreg(ression)?(?!\w*(cost|grad))",
        required_operations=f"{conventions.OPTIMISER_OPERATIONS}|p?inv|solve|Ridge|For",
    ),
    sampling=TRAINING_SAMPLING,
    parameters=TRAINING_PARAMETERS,
    outputs=TRAINING_OUTPUTS,
    behaviour=TRAINING_BEHAVIOUR,
)
LEARNING_CURVE = Task(
    ("ex5/learningCurve",),
    recognition=replace(
        TRAINING_RECOGNITION,
        family=r"learn\w*curve",
        required_operations="For|ListComp|While",
        is_identified_by_mistake=True,
    ),
    sampling=TRAINING_SAMPLING,
    parameters=replace(TRAINING_PARAMETERS, assumed_values={"lambda_": [0.0]}),
    outputs=replace(
        TRAINING_OUTPUTS,
        adapters={
            "error_train": [PADDED, STARTS_LATE],
            "error_val": [UNDERDETERMINED, PADDED, chain_adapters(STARTS_LATE, UNDERDETERMINED)],
        },
    ),
    behaviour=replace(TRAINING_BEHAVIOUR, averages=True),
)
VALIDATION_CURVE = Task(
    ("ex5/validationCurve",),
    recognition=replace(
        TRAINING_RECOGNITION,
        family=r"valid\w*curve",
        required_operations="For|ListComp|While",
        is_identified_by_mistake=True,
    ),
    sampling=replace(
        TRAINING_SAMPLING,
        keywords={"lambda_vec": "lambda_vec"},
        derive_roles=lambda roles: derive_training_roles(roles) | {"lambda_vec": LAMBDAS},
    ),
    parameters=replace(
        TRAINING_PARAMETERS,
        name_patterns=NAME_PATTERNS
        | {
            "lambda_vec": r"(lam\w*|lmb?d\w*|reg|l)(vec\w*|list|val\w*s|arr\w*|range|candidates?|s)"
        },
        assumed_values={"lambda_vec": [tuple(LAMBDAS)]},
    ),
    outputs=replace(TRAINING_OUTPUTS, optional_first="lambda_vec"),
    behaviour=replace(TRAINING_BEHAVIOUR, averages=True),
)
CURVES = (LEARNING_CURVE, VALIDATION_CURVE)


def compute_cost(X: np.ndarray, y: np.ndarray, theta: np.ndarray, lambda_: float = 0) -> float:
    return ex5.linearRegCostFunction(X, y, theta, lambda_)[0]


def compute_curves(case: TestCase, errors: Callable[..., tuple[float, float]]) -> OutputValues:
    """Return both curves for `case`. `errors(X, y, theta, lambda_)` gives one point of each."""
    if case.spec is LEARNING_CURVE.spec:
        points = [(case.X[:i], case.y[:i], case.lambda_) for i in range(1, case.m + 1)]
    else:
        points = [(case.X, case.y, lambda_) for lambda_ in case.lambda_vec]
    pairs = [errors(X, y, ex5.trainLinearReg(X, y, lambda_), lambda_) for X, y, lambda_ in points]
    return dict(zip(("error_train", "error_val"), np.transpose(pairs), strict=True))


@mistake(
    CURVES,
    id="errors_penalised",
    hint="Train with lambda_, but measure both errors with lambda_ = 0.",
)
def simulate_errors_penalised(case: TestCase) -> OutputValues:
    """Your {output} includes the penalty: it is measured with lambda, not with 0."""
    return compute_curves(
        case,
        lambda X, y, theta, lambda_: (
            compute_cost(X, y, theta, lambda_),
            compute_cost(case.Xval, case.yval, theta, lambda_),
        ),
    )


@mistake(
    [*CURVES, TRAIN_LINEAR],
    id="lambda_dropped",
    hint="Pass lambda_ to the training.",
    may_be_inherited=True,
)
def simulate_lambda_dropped(case: TestCase) -> OutputValues:
    """Lambda is not passed to the training: it fits with lambda 0."""
    unregularised = case.replace(
        lambda_=0, lambda_vec=0 * np.array(case.roles.get("lambda_vec", 0))
    ).expected
    if case.spec is TRAIN_LINEAR.spec:
        return set_first_output(case, *unregularised.values())
    tail = unregularised["error_val"][2:]  # the first fits are not unique
    return {
        "error_train": unregularised["error_train"],
        "error_val": lambda errors: match_entries(
            errors[2:], tail, Tolerance(TRAINING_RTOL, 1e-8)
        ).all(),
    }


@mistake(TRAIN_LINEAR, id="bias_penalised", hint="Penalise theta[1:] only.", may_be_inherited=True)
def simulate_bias_penalised(case: TestCase) -> OutputValues:
    """The fit regularises the bias too."""
    return set_first_output(
        case, np.linalg.pinv(case.X.T @ case.X + case.lambda_ * np.eye(case.n)) @ case.X.T @ case.y
    )


@mistake(CURVES, id="validated_on_training_data", hint="Measure error_val on Xval and yval.")
def simulate_validated_on_training_data(case: TestCase) -> OutputValues:
    """The validation error is measured on the training data."""
    return {"error_val": case.expected["error_train"]}


@mistake(
    LEARNING_CURVE, id="validated_on_all_training_data", hint="Measure error_val on Xval and yval."
)
def simulate_validated_on_all_training_data(case: TestCase) -> OutputValues:
    """The validation error is measured on the whole training set, not on Xval."""
    return {"error_val": case.replace(Xval=case.X, yval=case.y).expected["error_val"]}


@mistake(
    LEARNING_CURVE,
    id="wrong_examples",
    hint="Measure error_train on X[:i], but error_val on all of Xval.",
)
def simulate_wrong_examples(case: TestCase) -> OutputValues:
    """Your {output} is measured on the wrong rows: training error belongs to the first i examples
    only, and validation error to the whole validation set."""
    return compute_curves(
        case,
        lambda X, y, theta, _: (
            compute_cost(case.X, case.y, theta),
            compute_cost(case.Xval[: len(y)], case.yval[: len(y)], theta),
        ),
    )


@mistake(LEARNING_CURVE, id="trained_on_everything", hint="Train on X[:i] and y[:i].")
def simulate_trained_on_everything(case: TestCase) -> OutputValues:
    """Every point is trained on the whole training set, not on its first i examples."""
    theta = ex5.trainLinearReg(case.X, case.y, case.lambda_)
    return compute_curves(
        case,
        lambda X, y, *_: (compute_cost(X, y, theta), compute_cost(case.Xval, case.yval, theta)),
    )


@mistake(
    CURVES,
    id="wrong_count",
    hint="Take m from the rows being measured, not from a global or the whole of X.",
)
def simulate_wrong_count(case: TestCase) -> OutputValues:
    """Your {output} is divided by the size of the whole training set, not by the number of
    examples measured."""
    return compute_curves(
        case,
        lambda X, y, theta, _: (
            compute_cost(X, y, theta) * len(y) / case.m,
            compute_cost(case.Xval, case.yval, theta) * len(case.yval) / case.m,
        ),
    )


@mistake(
    LEARNING_CURVE,
    id="subsets_one_short",
    hint="X[:i] has i rows, so i must run through range(1, m + 1).",
)
def simulate_subsets_off_by_one(case: TestCase) -> OutputValues:
    """The subsets have 0 to m - 1 examples, not 1 to m."""

    def make_shift_predicate(expected: np.ndarray) -> Callable[[Any], Any]:
        return lambda errors: match_entries(
            errors[1:], expected[:-1], Tolerance(TRAINING_RTOL, scale=Scale.ARRAY)
        ).all()

    return {name: make_shift_predicate(expected) for name, expected in case.expected.items()}
