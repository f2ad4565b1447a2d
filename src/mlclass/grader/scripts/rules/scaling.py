"""Faults in how a script scales its features."""

import re
from collections.abc import Iterator

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass._core.tracer.graph import TracedValue, walk_values
from mlclass.grader.scripts.evidence import Evidence, find_descendants
from mlclass.grader.scripts.records import build_diagnostic

ABSOLUTE_ROUNDING, RELATIVE_ROUNDING = Tolerance(0, atol=1e-9), Tolerance(rtol=1e-9)
MIN_EXAMPLES, MAX_FEATURES = 5, 60  # of a matrix that is taken for a data set
SCALE_RATIO = 10  # magnitudes that differ by more than this are on different scales
# It covers both definitions of the standard deviation.
DUPLICATE_TOLERANCE = Tolerance(0.1, atol=1e-8)
NUMBER_LITERAL = re.compile(r"(?<![\w.])\d+\.?\d*")


def _extract_features(value: TracedValue) -> np.ndarray | None:
    """Return the non-constant columns of `value`, or None if it cannot be a data set."""
    data = value.data
    if data.shape != value.shape or data.dtype.kind != "f" or not 0 < data.ndim < 3:
        return None
    columns = data.reshape(len(data), -1)
    row_count, column_count = columns.shape
    if row_count < MIN_EXAMPLES or column_count > MAX_FEATURES or not np.isfinite(columns).all():
        return None
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    return columns if columns.size else None


def _is_standardised(array: np.ndarray, axis: int | None) -> bool:
    """Return whether `array` has mean 0 and deviation 1, as only its own statistics give it."""
    if find_mismatches(array.mean(axis), 0, ABSOLUTE_ROUNDING).any():
        return False
    deviations = (array.std(axis, ddof=ddof) for ddof in (0, 1))
    return any(not find_mismatches(std, 1, ABSOLUTE_ROUNDING).any() for std in deviations)


def _find_standardised_sets(evidence: Evidence) -> Iterator[tuple[TracedValue, np.ndarray]]:
    """Yield the first value that holds each standardised data set, and its features."""
    yielded: list[np.ndarray] = []
    for value in evidence.values:
        features = _extract_features(value)
        if features is None or value.is_printed or not _is_standardised(features, axis=0):
            continue
        same_shape = (earlier for earlier in yielded if earlier.shape == features.shape)
        if all(
            find_mismatches(earlier, features, DUPLICATE_TOLERANCE).any() for earlier in same_shape
        ):
            yielded.append(features)
            yield value, features


def _find_derived_sets(data_set: TracedValue) -> set[TracedValue]:
    """Return the values that hold the examples of `data_set`, perhaps with further columns."""

    def find_users_with_same_rows(value: TracedValue) -> list[TracedValue]:
        return [
            user
            for user in value.users
            if user.shape[:1] == data_set.shape[:1] and len(user.shape) >= len(data_set.shape)
        ]

    return set(walk_values([data_set], find_users_with_same_rows))


def check_separate_scaling(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a data set that is standardised by itself, and used with a model of another."""
    data_sets = list(_find_standardised_sets(evidence))
    for index, (training_set, training_features) in enumerate(data_sets):
        from_training = find_descendants([training_set])
        for data_set, features in data_sets[index + 1 :]:
            # With as many rows, it may hold further features of the training examples.
            has_same_features = features.shape[1] == training_features.shape[1]
            has_same_features &= len(features) != len(training_features)
            if not has_same_features or data_set in from_training or data_set.iteration > 1:
                continue
            training_only_values = from_training - find_descendants([data_set])
            users = (user for value in _find_derived_sets(data_set) for user in value.users)
            if any(training_only_values.intersection(user.inputs) for user in users):
                names = {"name": data_set.name, "training_name": training_set.name}
                yield build_diagnostic("scaled-separately", data_set.statement, **names)


def check_scaling_axis(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a matrix that is standardised as a whole, so that its columns differ in scale."""
    for value in evidence.values:
        features = _extract_features(value)
        if features is None or not _is_standardised(features, axis=None):
            continue
        deviations = features.std(axis=0)
        smallest, largest = float(deviations.min()), float(deviations.max())
        has_examples_in_rows = len(features) > 2 * len(deviations)
        if (
            largest > SCALE_RATIO * smallest
            and has_examples_in_rows
            and evidence.is_reliable(value)
        ):
            values = {"name": value.name, "smallest": smallest, "largest": largest}
            yield build_diagnostic("scaled-as-whole-matrix", value.statement, **values)


def check_new_example(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a prediction for an example that is not scaled as the training set was."""
    for training_set, features in _find_standardised_sets(evidence):
        n = features.shape[1]
        thetas = _find_trained_thetas(training_set, n)
        for value in evidence.values:
            for theta, x in _explain_prediction(value, thetas, n):
                if np.abs(x).max() > SCALE_RATIO * np.abs(features).max():
                    code = "example-not-scaled"
                elif n > 1 and _is_standardised(x, axis=None):
                    code = "example-scaled-separately"
                else:
                    continue
                yield build_diagnostic(code, value.statement, theta_name=theta.name)


def _find_trained_thetas(training_set: TracedValue, n: int) -> set[TracedValue]:
    """Return the vectors of `n` + 1 weights fitted to `training_set`, and their copies."""
    derived_sets = _find_derived_sets(training_set)
    vectors = [value for value in find_descendants([training_set]) if value.shape == (n + 1,)]
    trained = [
        value
        for value in vectors
        if value.is_optimised
        or value.iteration_count > 1
        or derived_sets.intersection(value.inputs)
    ]
    contents = {theta.data.tobytes() for theta in trained}
    return {value for value in vectors if value.data.tobytes() in contents}


def _explain_prediction(
    value: TracedValue, thetas: set[TracedValue], n: int
) -> Iterator[tuple[TracedValue, np.ndarray]]:
    """Yield each of `thetas` and each example x of `n` features for which `value` is h(x)."""
    if value.shape or not np.isfinite(value.data):
        return
    # The variables of its statement, and the values inside the functions that it calls
    operands = list(walk_values(value.inputs, lambda v: () if v.call is value.call else v.inputs))
    for theta in filter(thetas.__contains__, operands):
        for x in _list_candidate_examples(value, operands, n):
            prediction = theta.data[0] + x @ theta.data[1:]
            if not find_mismatches(prediction, value.data, RELATIVE_ROUNDING):
                yield theta, x


def _list_candidate_examples(
    value: TracedValue, operands: list[TracedValue], n: int
) -> list[np.ndarray]:
    """Return each run of `n` numbers among `operands`, or among the literals of `value`'s line."""
    vectors = [item.data.ravel()[-n:] for item in operands if item.data.size in (n, n + 1)]
    literals = np.array(NUMBER_LITERAL.findall(value.statement.code), dtype=float)
    return [*vectors, *(literals[start : start + n] for start in range(len(literals) - n + 1))]
