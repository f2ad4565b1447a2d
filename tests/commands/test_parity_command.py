"""`mlclass parity`, above all on a user's own course directory."""

import json

import pytest
from inline_snapshot import snapshot

from mlclass._course.registry import SPECS_BY_KEY

pytestmark = pytest.mark.octave

SIGMOID = "function g = sigmoid(z)\n g = 1 ./ (1 + exp(-z));\nend"
COST = """function [J, grad] = costFunction(theta, X, y)
  h = sigmoid(X * theta)
  figure; plot(h); pause;
  J = mean(-y .* log(h) - (1 - y) .* log(1 - h));
  grad = (h - y)' * X / length(y);
end"""
COURSE_FILES = {
    "mlclass-ex1-005/mlclass-ex1/computeCost.m": """function J = computeCost(X, y, theta)
      J = sum((theta(1) + theta(2) * X(:, 2) - y) .^ 2) / (2 * length(y));
    end""",
    "mlclass-ex1-005/mlclass-ex1/gradientDescent.m": """
    function [theta, J_history] = gradientDescent(X, y, theta, alpha, num_iters)
      for k = 1:num_iters
        J_history(k) = computeCost(X, y, theta);
      end
    end""",
    "mlclass-ex1-005/mlclass-ex1/warmUpExercise.m": "function A = warmUpExercise()\n A = [];\nend",
    "mlclass-ex1-005/mlclass-ex1/computeCostMulti.m": "function J = computeCostMulti(X, y, t)\nend",
    "mlclass-ex1-005/mlclass-ex1/normalEqn.m": """function theta = normalEqn(X, y)
      theta = inv(X' * X) * X' * y;
    end""",
    "machine-learning-ex2/ex2/sigmoid.m": SIGMOID,
    "machine-learning-ex2/ex2/costFunction.m": COST,
    "machine-learning-ex2/ex2/predict.m": "function p = predict(t, X)\n p = X * t > 0;\nend",
    "machine-learning-ex2/ex2/submit.m": "function submit()\n fclose(fopen('sent', 'w'));\nend",
    "machine-learning-ex2/ex2/token.mat": "secret",
    "José's week 4/lrCostFunction.m": """function [J, grad] = lrCostFunction(theta, X, y, lambda)
      [J, grad] = costFunction(theta, X, y);
      J += lambda / 2 / rows(X) * sumsq(theta);
      grad = grad' + lambda / rows(X) * theta;
    end""",
    "José's week 4/oneVsAll.m": """function all_theta = oneVsAll(X, y, K, lambda)
      for c = 1:K
        f = @(t) lrCostFunction(t, [ones(rows(X), 1), X], y == c, lambda);
        all_theta(c, :) = fmincg(f, zeros(columns(X) + 1, 1), optimset("MaxIter", 50));
      end
    end""",
    "José's week 4/predict.m": "function p = predict(Theta1, Theta2, X)\n p = (;\nend",
    "machine-learning-ex9/ex9/featureNormalize.m": "function featureNormalize()\nend",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def read_modification_times(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


def test_reference_files(mlclass, monkeypatch):
    """`mlclass parity` itself compares every function, so two are enough here."""
    specs = [SPECS_BY_KEY[key] for key in ("ex1/computeCost", "ex2/costFunctionReg")]
    monkeypatch.setattr("mlclass._course.suite.SPECS", specs)
    result = mlclass("parity", "ex2", "--json")
    rows = {row["function"]: row for row in json.loads(result.stdout)["functions"]}
    assert result.exit_code == 0
    assert {row["verdict"] for row in rows.values()} == {"right"}
    assert rows["costFunctionReg"]["cases"] == 200
    assert 0 < rows["costFunctionReg"]["worst_error"] < 1e-12
    assert list(rows) == ["costFunctionReg", "ex2 (driver)", "ex2_reg (driver)"]


def test_a_real_directory_gets_a_fair_verdict_for_each_file(mlclass, tmp_path):
    write(tmp_path, COURSE_FILES)
    before = read_modification_times(tmp_path)
    result = mlclass("parity", "--reference", ".", "--json")
    rows = {f"{r['exercise']}/{r['function']}": r for r in json.loads(result.stdout)["functions"]}
    assert {key: row["verdict"] for key, row in rows.items()} == {
        "ex1/warmUpExercise": "not-attempted",
        "ex1/computeCost": "right",
        "ex1/gradientDescent": "not-attempted",
        "ex1/computeCostMulti": "not-attempted",
        "ex1/normalEqn": "right",
        "ex2/sigmoid": "right",
        "ex2/costFunction": "right",
        "ex2/predict": "right",
        "ex3/lrCostFunction": "wrong",
        "ex3/oneVsAll": "blocked",
        "ex3/predict": "error",
    }
    assert result.exit_code == 1
    assert {key: row["note_codes"] for key, row in rows.items() if row["notes"]} == {
        "ex1/computeCost": ["fixed-size"],
        "ex1/normalEqn": ["edge-cases-unhandled"],
        "ex2/costFunction": ["row-output"],
        "ex2/predict": ["probability-tie"],
    }
    notes = [note for row in rows.values() for note in row["notes"]]
    assert [*sorted(notes), rows["ex3/oneVsAll"]["cause"]] == snapshot(
        [
            "Edge cases that it does not handle: one example, as many examples as features, "
            "fewer examples than features, a repeated column.",
            "It works only with 1 feature.",
            "Where h is exactly 0.5 it predicts 0; the course predicts 1.",
            "grad is returned as a row vector; the course returns a column.",
            "It calls lrCostFunction, which is wrong.",
        ]
    )
    assert read_modification_times(tmp_path) == before


def test_stubs_are_not_failures_and_block_their_callers(mlclass, tmp_path):
    stub = "function g = sigmoid(z)\n g = zeros(size(z));\nend"
    write(tmp_path, {"sigmoid.m": stub, "costFunction.m": COST})
    result = mlclass("parity", "--reference", ".")
    assert result.exit_code == 0
    assert "1 not-attempted, 1 blocked" in result.output


def test_an_infinite_loop_costs_one_verdict(mlclass, tmp_path, monkeypatch):
    monkeypatch.setattr("mlclass.grader.invocation.octave.TIMEOUT", 0.5)
    loop = "function p = predict(theta, X)\n while true, disp(1); end\nend"
    write(tmp_path, {"sigmoid.m": SIGMOID, "predict.m": loop})
    result = mlclass("parity", "--reference", ".", "--json")
    verdicts = {row["function"]: row["verdict"] for row in json.loads(result.stdout)["functions"]}
    assert (result.exit_code, verdicts) == (1, {"sigmoid": "right", "predict": "error"})


def test_nothing_to_grade_and_no_octave_are_both_status_2(mlclass, monkeypatch):
    result = mlclass("parity", "--reference", ".", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "found no .m files" in result.stderr
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "/no/such/octave")
    result = mlclass("parity")
    assert result.exit_code == 2
    assert "OCTAVE_EXECUTABLE" in result.stderr
