"""The points that a set of results earns."""

from pathlib import Path

import pytest

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader import Report
from mlclass.grader.reporting.findings import render_finding
from mlclass.grader.results import Identity, Measurements, Result
from mlclass.grader.scoring import score_parts

REQUIREMENTS = {
    "sigmoid": frozendict(sigmoid=("all",)),
    "costFunction": frozendict(cost=("J",), gradient=("grad",)),
}


def make_result(file, verdict, function="sigmoid", name=None, **measured):
    identity = Identity("ex2", function, requirements=REQUIREMENTS[function])
    return Result(
        name or function,
        SourceLocation(Path(file), 1),
        Verdict(verdict),
        identity=identity,
        measurements=Measurements(**measured),
    )


def make_right_result(file):
    return make_result(file, "right", passed=("all",))


def get_scores(*results):
    return {score.name: score for score in score_parts(results, ["ex2"])}


def get_outcome(score):
    """Return the points of `score`, the code of its reason, and the function that this cites."""
    values = score.reason.values
    cited = values["functions"][0] if "functions" in values else values["function"]
    return score.earned, score.reason.code, cited.values["name"], cited.values["file"]


def test_parts_add_up_to_the_total():
    report = Report("", [render_finding(make_right_result("g.py"))])
    assert sum(part.worth for part in report.parts) == 100
    assert report.points == {"ex2": 5}
    parts = {part.name: (part.earned, part.code) for part in report.parts}
    assert (parts["sigmoid"], parts["predict"]) == ((5, "part-earned"), (0, "part-not-found"))


@pytest.mark.parametrize("other", ["old/g.py", "sigmoid.m"])
@pytest.mark.parametrize("verdict", ["wrong", "error", "blocked"])
def test_right_copy_does_not_compensate_for_a_failing_one(other, verdict):
    score = get_scores(make_right_result(other), make_result("g.py", verdict))["sigmoid"]
    assert get_outcome(score) == (0, "part-failed-copy", "sigmoid", "g.py")
    assert score.reason.location.file == Path(other)


@pytest.mark.parametrize(
    ("stub", "solution", "points"),
    [("a.py", "b.py", 5), ("a.m", "b.py", 5), ("a.m", "b.m", 5), ("a.py", "b.m", 0)],
)
def test_template_loses_points_only_if_it_is_the_only_python(stub, solution, points):
    scores = get_scores(make_result(stub, "not-attempted"), make_right_result(solution))
    assert scores["sigmoid"].earned == points


def test_separate_cost_and_gradient_are_scored_separately():
    cost = make_result("a.py", "right", "costFunction", "cost", outputs=("J",), passed=("J",))
    gradient = make_result("a.py", "error", "costFunction", "slope")
    assert get_outcome(get_scores(cost)["gradient"]) == (0, "part-no-output", "cost", "a.py")
    scores = get_scores(cost, gradient)
    assert get_outcome(scores["cost"]) == (30, "part-earned", "cost", "a.py")
    assert get_outcome(scores["gradient"]) == (0, "part-failed", "slope", "a.py")


@pytest.mark.parametrize(
    ("files", "submissions"),
    [
        (["in/ann/g.py", "in/bo/ex2/g.py"], ["in/ann/", "in/bo/"]),
        (["ann.py", "bo.py", "cy.ipynb"], ["ann.py", "bo.py", "cy.ipynb"]),
        (["g.py", "old/g.py"], []),
        (["g.py", "g.ipynb"], []),
        (["python/g.py", "octave/sigmoid.m"], []),
    ],
)
def test_several_submissions_get_no_merged_total(files, submissions):
    report = Report("", [render_finding(make_right_result(file)) for file in files])
    assert report.submissions == submissions
    assert report.points == ({} if submissions else {"ex2": 5})
