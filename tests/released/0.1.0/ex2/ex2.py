"""Exercise 2: logistic regression. Predict admission from two exam scores."""

import numpy as np

from mlclass.common import add_ones, fminunc
from mlclass.common.figures import BELOW
from mlclass.common.lesson import Lesson, run_script
from mlclass.ex2 import (
    plotData,
    plotDecisionBoundary,
)

# Your functions
from sigmoid import sigmoid
from costFunction import costFunction
from predict import predict


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex2data1.txt")
        X, y = add_ones(data[:, :2]), data[:, 2]
        labels = {"xlabel": "Exam 1 score", "ylabel": "Exam 2 score"}
        if lesson.draw:
            plotData(X[:, 1:], y).legend(["Admitted", "Not admitted"], **BELOW)
            lesson.figure("data", "Admission by exam scores", **labels)

    with lesson.step("Cost and gradient"):
        J, grad = costFunction(np.zeros(3), X, y)
        lesson.report("cost_at_zero", "J at θ = 0", J)
        lesson.report("grad_at_zero", "Its gradient", grad)
        J, grad = costFunction(np.array([-24, 0.2, 0.2]), X, y)
        lesson.report("cost_at_test", "J at θ = (-24, 0.2, 0.2)", J)
        lesson.report("grad_at_test", "Its gradient", grad)

    with lesson.step("Training with fminunc"):
        theta, J = fminunc(lambda t: costFunction(t, X, y), np.zeros(3), {"MaxIter": 400})
        lesson.report("fitted_cost", "J", J)
        lesson.report("theta", "θ", theta)
        if lesson.draw:
            axes = plotDecisionBoundary(theta, X, y)
            axes.legend(["Admitted", "Not admitted", "Decision boundary"], **BELOW)
            lesson.figure("boundary", "The decision boundary", **labels)

    with lesson.step("Prediction"):
        lesson.report("probability", "P(admitted) at 45, 85", sigmoid([1, 45, 85] @ theta))
        p = np.ravel(predict(theta, X))  # a column against the flat y would broadcast
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(p == y))


if __name__ == "__main__":
    run_script("ex2", main, beside=__file__)
