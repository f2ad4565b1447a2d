"""Faults in the arguments that a script passes to functions that are themselves right."""

from collections.abc import Iterator

import numpy as np

from mlclass import ex2, ex5
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass._core.tracer.graph import Call, TracedValue
from mlclass.grader.scripts.evidence import CourseCall, Evidence, find_ancestors, find_descendants
from mlclass.grader.scripts.records import build_diagnostic, locate_statement

LINEAR_COSTS = ("computeCost", "computeCostMulti", "linearRegCostFunction")
LOGISTIC_COSTS = ("costFunction", "costFunctionReg", "lrCostFunction")
REGULARISED_COSTS = ("linearRegCostFunction", "costFunctionReg", "lrCostFunction")
DESCENTS = ("gradientDescent", "gradientDescentMulti")
TRAINERS = (*DESCENTS, "normalEqn", "oneVsAll", "trainLinearReg")
MAX_LOGIT = 8  # beyond it, an epsilon inside a right function's log would change the cost
COST_TOLERANCE = Tolerance(rtol=1e-3, atol=1e-6)


def _extract_problem(call: CourseCall) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Return X, y and theta of `call`, if they were recorded in full and in the course's layout."""
    if not {"X", "y", "theta"} <= call.arguments.keys():
        return None
    X, y, theta = (call.arguments[role].data for role in ("X", "y", "theta"))
    shapes_match = X.ndim == 2 and X.shape == call.arguments["X"].shape == (*y.shape, *theta.shape)
    is_real = all(array.dtype.kind != "c" and np.isfinite(array).all() for array in (X, y, theta))
    # A square X may be transposed.
    if shapes_match and is_real and X.shape[0] != X.shape[1]:
        return X * 1.0, y * 1.0, theta * 1.0
    return None


def check_binary_labels(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report labels outside [0, 1] that reach a logistic cost."""
    for call in evidence.find_calls(*LOGISTIC_COSTS):
        if (y := call.arguments.get("y")) and evidence.is_reliable(y):
            labels = np.unique(y.data)
            if labels.min() < 0 or labels.max() > 1:
                values = {"function": call.function.name, "labels": tuple(labels.tolist())}
                yield build_diagnostic("labels-not-binary", call.site, **values)


def check_cost_value(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a call at which a right cost function returns a wrong cost."""
    for call in evidence.find_calls(*LINEAR_COSTS, *LOGISTIC_COSTS, "nnCostFunction"):
        costs = [float(result.data.real) for result in call.call.results if not result.shape]
        if not costs or "J" not in call.function.outputs or "y" not in call.arguments:
            continue
        expected = _compute_expected_cost(call)
        if expected is not None and np.isfinite(costs).all():
            is_wrong = bool(find_mismatches(costs, expected, COST_TOLERANCE).all())
        else:
            is_wrong = min(costs) < 0 and call.function.course_name not in LINEAR_COSTS
        dtype = call.arguments["y"].data.dtype
        values = {"function": call.function.name, "actual": costs[0]}
        if is_wrong and dtype.kind == "u":
            yield build_diagnostic("unsigned-labels", call.site, dtype=str(dtype), **values)
        elif is_wrong and expected is not None:
            yield build_diagnostic("wrong-cost", call.site, expected=expected, **values)


def _compute_expected_cost(call: CourseCall) -> float | None:
    """Return the cost for the arguments of `call`, or None if a right function may give another."""
    function, lambda_, m = call.function, call.arguments.get("lambda_"), call.arguments.get("m")
    has_course_roles = set(function.roles.values()) <= {"X", "y", "theta", "lambda_", "m"}
    lacks_lambda = lambda_ is None and function.course_name in REGULARISED_COSTS
    if not has_course_roles or function.has_notes or lacks_lambda:
        return None
    if not (problem := _extract_problem(call)) or (lambda_ and (lambda_.shape or lambda_.data < 0)):
        return None
    X, y, theta = problem
    if m and not np.array_equal(m.data, len(y)):
        return None
    penalty = float(lambda_.data) if lambda_ else 0.0
    if function.course_name in LINEAR_COSTS:
        return ex5.linearRegCostFunction(X, y, theta, penalty)[0]
    if np.abs(X @ theta).max() > MAX_LOGIT or not np.isin(y, (0, 1)).all():
        return None
    return ex2.costFunctionReg(theta, X, y, penalty)[0]


def check_learning_rate(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a descent that diverges, unless the script also fits that data with another alpha."""
    faults, fitted_sizes = [], set()
    for call in evidence.find_calls(*DESCENTS):
        problem, alpha = _extract_problem(call), call.arguments.get("alpha")
        if not problem or not alpha or alpha.shape:
            continue
        X, y, theta = problem
        limit = float(2 / np.linalg.eigvalsh(X.T @ X / len(y)).max())
        initial_error = np.mean((X @ theta - y) ** 2)
        final_thetas = [result.data for result in call.call.results if result.shape == theta.shape]
        descends = all(np.mean((X @ final - y) ** 2) <= initial_error for final in final_thetas)
        if not descends and alpha.data > limit and not _is_in_loop(call.call):
            values = {"alpha": alpha.data.item(), "limit": limit}
            faults.append((len(y), build_diagnostic("descent-diverges", call.site, **values)))
        else:
            fitted_sizes.add(len(y))
    yield from (fault for m, fault in faults if m not in fitted_sizes)


def _is_in_loop(call: Call) -> bool:
    if not (call.caller and call.site):
        return False
    return call.caller.iterations[call.site] > 1 or _is_in_loop(call.caller)


def check_weights_trained(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report predictions from weights that an earlier training did not produce."""
    trained = [value for value in evidence.values if value.is_optimised]
    trained += [result for call in evidence.find_calls(*TRAINERS) for result in call.call.results]
    learnt = find_descendants(trained)
    predictions = list(evidence.find_calls("predict", "predictOneVsAll"))
    if any(learnt.intersection(call.call.arguments.values()) for call in predictions):
        return
    for call in predictions:
        for value in _find_unused_weights(call, trained):
            yield build_diagnostic(
                "untrained-weights",
                call.site,
                function=call.function.name,
                training_location=locate_statement(value.statement),
            )


def _find_unused_weights(
    prediction: CourseCall, trained: list[TracedValue]
) -> Iterator[TracedValue]:
    """Yield the earlier of `trained` that have as many elements as the weights of `prediction`."""
    weights = [value for role, value in prediction.arguments.items() if "theta" in role.lower()]
    size = sum(np.prod(value.shape) for value in weights)
    for value in trained if weights else ():
        is_earlier = value.index < weights[0].index and value.statement is not prediction.site
        if is_earlier and value.shape and np.prod(value.shape) == size:
            yield value


def check_test_error(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a test error, exercise 5's last step, that has the penalty or the wrong theta."""
    if not (test := _find_test_call(evidence)):
        return
    if (lambda_ := test.arguments.get("lambda_")) and lambda_.data.any():
        yield build_diagnostic("regularised-test-error", test.site, lambda_=lambda_.data.tolist())
    # The best lambda is known only for the learner's own data and full training.
    is_own_training = not (evidence.run.substitutes or evidence.run.has_shortened_loop)
    if "theta" in test.arguments and is_own_training:
        yield from _check_selected_lambda(evidence, test)


def _find_test_call(evidence: Evidence) -> CourseCall | None:
    """Return the one cost computed on `ytest` of the course's data file, if there is just one."""
    test_labels = [
        value.data
        for value in evidence.values
        if value.key == "ytest" and "load" in value.statement.terms
    ]
    calls = [
        call
        for call in evidence.find_calls(*LINEAR_COSTS)
        if (y := call.arguments.get("y")) and call.call.caller not in evidence.callees
        if any(np.array_equal(y.data, labels) for labels in test_labels)
    ]
    return calls[0] if len(calls) == 1 and "J" in calls[0].function.outputs else None


def _check_selected_lambda(evidence: Evidence, test: CourseCall) -> Iterator[Diagnostic]:
    match [call.call.results for call in evidence.find_calls("validationCurve")]:
        case [[lambdas, training_errors, errors]]:
            if not lambdas.shape == training_errors.shape == errors.shape:
                return
        case _:
            return
    best_lambda = lambdas.data.flat[np.argmin(errors.data)].item()
    ancestors = find_ancestors([test.arguments["theta"]])
    for training in evidence.find_calls("trainLinearReg"):
        lambda_ = training.arguments.get("lambda_")
        if not lambda_ or errors in ancestors or ancestors.isdisjoint(training.call.results):
            continue
        if lambda_.index < errors.index and lambda_.data != best_lambda:
            values = {"lambda_": lambda_.data.tolist(), "best_lambda": best_lambda}
            yield build_diagnostic("stale-theta", test.site, **values)
