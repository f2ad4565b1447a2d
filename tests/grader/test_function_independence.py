"""A verdict depends on neither the order of grading, nor a faulty callee, nor an old library."""

import itertools
import random

import pytest

from mlclass._core.execution.loader import Project
from mlclass.grader import grade
from mlclass.grader.binding.enumeration import enumerate_by_cost
from mlclass.grader.invocation.work import INNER_CALL_WORK, LOOP_ITERATION_WORK, work_meter
from mlclass.grader.pipeline import generate_reports
from mlclass.grader.results import ConventionCode

HEADER = "import numpy as np\nscale = 1\n"
# Each of the first three leaves something behind that would change the verdict of another.
DEFINITIONS = [
    """def warmUpExercise():
    global scale
    scale = 2
    return np.eye(5)
""",
    """def normalEqn(X, y):
    np.seterr(all="raise")
    return np.linalg.pinv(X) @ y.reshape(-1, 1)
""",
    """def polyFeatures(X, p):
    import warnings
    warnings.simplefilter("error")
    return X ** np.arange(1, p + 1)
""",
    """def computeCost(X, y, theta):
    return scale * np.mean((X @ theta - y) ** 2) / 2
""",
    """def sigmoid(z):
    return 1 / (1 + np.exp(-z)) + np.exp(-1e4 + 0 * z)
""",
    """def featureNormalize(X):
    return (np.matrix(X) - X.mean(axis=0)) / X.var(axis=0)
""",
]
FAULTY_SIGMOID = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(z))
"""
CALLERS = """import numpy as np
from sigmoid import sigmoid as g
def costFunction(theta, X, y):
    h = g(X @ theta)
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)), X.T @ (h - y) / len(y)
def costFunctionReg(theta, X, y, lambda_):
    J, grad = costFunction(theta, X, y)
    return J + lambda_ / 2 / len(y) * theta[1:] @ theta[1:], grad + lambda_ / len(y) * theta
"""
GRADIENT_FIRST = """import numpy as np
def linearRegCostFunction(theta, lam, X, y):
    t, errors = np.vstack([0, theta[1:]]), X @ theta - y
    return (X.T @ errors + lam * theta) / len(y), np.sum(errors**2, axis=None) / 2 / len(y) + (
        lam * np.sum(t**2) / 2 / len(y))
def trainLinearReg(X, y, lam):
    columns = np.eye(X.shape[1])[:, :, None]
    offset = linearRegCostFunction(0 * columns[0], lam, X, y)[0]
    hessian = np.hstack([linearRegCostFunction(e, lam, X, y)[0] - offset for e in columns])
    return np.linalg.solve(hessian, -offset)
"""
OLD_CODE = """import numpy as np
def computeCost(X, y, theta):
    return np.sum(np.square(np.mat(X) @ theta - y)) / (2 * len(y))
def gradientDescent(X, y, theta, alpha, num_iters):
    history = []
    for _ in range(num_iters):
        theta = theta - alpha / len(y) * X.T @ (X @ theta - y)
        history.append(computeCost(X, y, theta))
    return theta, history
def gradientDescentMulti(X, y, theta, alpha, num_iters):
    for _ in range(num_iters - 1):
        theta = theta - np.float(alpha) / len(y) * X.T @ (X @ theta - y)
        computeCost(X, y, theta)
    return theta
"""
ZERO_BASED = """import numpy as np
def predictOneVsAll(all_theta, X):
    return np.argmax(np.c_[np.ones(len(X)), X] @ all_theta.T, axis=1)
"""


def grade_by_name(directory):
    return {finding.name: finding for finding in grade(directory, scripts=False).functions}


def test_results_do_not_depend_on_the_order_of_the_functions(write_files):
    orders = [
        DEFINITIONS,
        DEFINITIONS[::-1],
        random.Random(0).sample(DEFINITIONS, len(DEFINITIONS)),
    ]
    summaries = [
        {
            name: (finding.verdict, finding.mistakes, finding.convention, finding.notes)
            for name, finding in grade_by_name(
                write_files({"work.py": HEADER + "".join(order)}, f"order{index}")
            ).items()
        }
        for index, order in enumerate(orders)
    ]
    assert summaries[0] == summaries[1] == summaries[2]
    failing = {name: summary[0] for name, summary in summaries[0].items() if summary[0] != "right"}
    assert len(summaries[0]) == len(DEFINITIONS) and failing == {"featureNormalize": "wrong"}


def test_callers_of_a_faulty_function_are_graded_with_the_reference(write_files):
    findings = grade_by_name(write_files({"sigmoid.py": FAULTY_SIGMOID, "costs.py": CALLERS}))
    plain, regularised = findings["costFunction"], findings["costFunctionReg"]
    assert findings["sigmoid"].verdict == "wrong"
    assert plain.verdict == "blocked" and {"J", "grad"} <= set(plain.result.measurements.passed)
    assert (regularised.verdict, regularised.mistakes) == ("wrong", ["bias_penalised"])
    assert "J" in regularised.result.measurements.passed
    assert plain.replaced_callees == regularised.replaced_callees == ["sigmoid"]


def test_substitute_has_the_parameters_and_outputs_of_the_learners_function(write_files):
    finding = grade_by_name(write_files({"ex5.py": GRADIENT_FIRST}))["trainLinearReg"]
    assert finding.verdict == "blocked" and "theta" in finding.result.measurements.passed


def test_wrapper_of_an_unwritten_function_earns_nothing(write_files):
    text = """def costFunctionReg(theta, X, y, lambda_):
    raise NotImplementedError
def costFunction(theta, X, y):
    return costFunctionReg(theta, X, y, 0)
def lrCostFunction(theta, X, y, lambda_):
    return costFunctionReg(theta, X, y, lambda_)
def cost(theta):
    return costFunctionReg(theta, X, y, lambda_)
X, y, lambda_ = load()
"""
    findings = grade_by_name(write_files({"ex2.py": text}))
    assert findings["costFunctionReg"].verdict == "not-attempted"
    assert not any(finding.result.measurements.passed for finding in findings.values())


def test_missing_callee_keeps_its_exception_and_costs_no_other_points(write_files):
    text = CALLERS.replace(" as g", "").replace("h = g(", "h = sigmoid(")
    finding = grade_by_name(write_files({"costs.py": text}))["costFunction"]
    assert (finding.verdict, finding.code) == ("error", "missing-library")
    assert {"J", "grad"} <= set(finding.result.measurements.passed)


def test_outdated_function_blocks_nothing_and_hides_no_fault(write_files):
    findings = grade_by_name(write_files({"ex1.py": OLD_CODE}))
    assert {name: finding.verdict for name, finding in findings.items()} == {
        "computeCost": "outdated",
        "gradientDescent": "right",
        "gradientDescentMulti": "wrong",
    }
    assert findings["computeCost"].at["line"] == 3
    details = findings["gradientDescentMulti"].result.explanation.details
    assert "also-old-library" in [detail.code for detail in details]


@pytest.mark.parametrize(("is_marking", "verdict"), [(False, "right"), (True, "wrong")])
def test_marking_rejects_a_numbering_that_is_only_assumed(write_files, is_marking, verdict):
    directory = write_files({"predictOneVsAll.py": ZERO_BASED})
    ((_, report),) = generate_reports([directory], None, False, False, is_marking)
    (finding,) = report.functions
    assert finding.verdict == verdict and finding.convention == [ConventionCode.ZERO_BASED_LABELS]
    assert bool(finding.result.measurements.passed) is not is_marking


def test_function_must_take_the_shapes_that_the_starter_driver_passes(write_files):
    files = {
        "ex5.py": "from mlclass.common.lesson import Lesson\n"
        "polyFeatures(X, 8), emailFeatures(word_indices)\n",
        "emailFeatures.py": "import numpy as np\ndef emailFeatures(word_indices):\n"
        "    return 1.0 * np.isin(np.arange(1, 1917), word_indices[:, 0])\n",
        "polyFeatures.py": "import numpy as np\ndef polyFeatures(X, p):\n"
        "    return np.hstack([X**i for i in range(1, p + 1)])\n",
    }
    findings = grade_by_name(write_files(files))
    assert {name: (row.verdict, row.convention) for name, row in findings.items()} == {
        "polyFeatures": ("wrong", ["X as a column"]),
        "emailFeatures": ("wrong", ["word_indices as a column"]),
    }


def test_work_counts_inner_calls_and_every_kind_of_loop(tmp_path):
    text = """def count(n):
    squares = [abs(i) ** 2 for i in range(n)]
    while n:
        n = decrement(n)
def decrement(n):
    return n - 1
"""
    namespace, file = {}, tmp_path / "work.py"
    work_meter.watch([file])
    exec(compile(text, file, "exec"), namespace)
    work_meter.take_work()
    namespace["count"](50)
    assert work_meter.take_work() == pytest.approx(51 * INNER_CALL_WORK + 100 * LOOP_ITERATION_WORK)


def test_enumeration_yields_the_whole_product_in_ascending_order():
    axes = [[3, 0, 1], [2], [5, 0, 4]]
    totals, items = zip(*enumerate_by_cost(axes, int), strict=True)
    assert sorted(items) == sorted(itertools.product(*axes))
    assert list(totals) == sorted(map(sum, items)) == list(map(sum, items))
    assert not list(enumerate_by_cost([[1], []], int))


def test_definition_is_compiled_once_unless_a_default_reads_the_globals(tmp_path):
    (file := tmp_path / "a.py").write_text("def f(x=1): return x\ndef g(x=n): return x\n")
    module = Project([file]).load_module(file)
    code = module.resolve("f").__code__
    assert module.resolve("g")() is None
    del module.globals["f"], module.globals["g"]
    module.globals["n"] = 3
    assert module.resolve("f").__code__ is code and module.resolve("g")() == 3
