"""The test cases must distinguish each known mistake from the right outputs and from any other."""

from pathlib import Path

import numpy as np
import pytest

from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.evaluation.outputs import match_outputs
from mlclass.grader.model.task import generate_cases
from mlclass.grader.tasks import TASKS


def match_values(task, cases, outputs):
    returned = [
        [np.asarray(values[name], float) for name in task.output_names] for values in outputs
    ]
    features = StaticFeatures("", Path(), requires_course_signature=True)
    return match_outputs(task, cases, returned, features)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.keys[0])
def test_expected_outputs_are_right(task):
    cases = generate_cases(task)
    matches = match_values(task, cases, [case.expected for case in cases])
    assert [match.is_right for match in matches] == [True] * len(task.output_names)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.keys[0])
def test_each_mistake_is_distinguished_from_every_other(task):
    cases, confused = generate_cases(task), []
    for mistake in task.mistakes:
        changes = [mistake.compute_outputs(case) for case in cases]
        # Predicates, and mistakes that depend on static features, are covered by the submissions.
        is_predicate = any(map(callable, changes[0].values()))
        if is_predicate or not mistake.applies_to(StaticFeatures("", Path())):
            continue
        outputs = [
            case.expected | {name: values[0] for name, values in changed.items()}
            for case, changed in zip(cases, changes, strict=True)
        ]
        matches = match_values(task, cases, outputs)
        reported = {match.mistake for match in matches if not match.is_right}
        if reported != {mistake}:
            confused.append((mistake.cause, [other and other.cause for other in reported]))
    assert not confused


def test_nan_output_matches_no_mistake():
    task = next(task for task in TASKS if "ex2/costFunction" in task.keys)
    cases = generate_cases(task)
    matches = match_values(task, cases, [case.expected | {"J": np.nan} for case in cases])
    assert [(match.is_right, match.mistake) for match in matches] == [(False, None), (True, None)]


@pytest.mark.parametrize("feature_count", [1, 2, 4, 11])
def test_cases_have_expected_outputs_at_any_recorded_width(feature_count):
    for task in (task for task in TASKS if "X" in task.main_case.roles):
        for case in generate_cases(task, (("n", feature_count),)):
            assert case.expected
            if "U" in case.roles:
                assert case.U.T @ case.U == pytest.approx(np.eye(feature_count))
