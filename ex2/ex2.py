"""Exercise 2: logistic regression. Predict admission from two exam scores."""

import numpy as np

from mlclass.common import add_ones, fminunc
from mlclass.common.lesson import Lesson, run_script
from mlclass.ex2 import costFunction, plotData, plotDecisionBoundary, predict, sigmoid


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex2data1.txt")
        X = add_ones(data[:, :2])
        y = data[:, 2]
        labels = {"xlabel": "Exam 1 score", "ylabel": "Exam 2 score"}
        if lesson.draw:
            plotData(X[:, 1:], y)
            lesson.figure("data", "Applicants", legend=["Admitted", "Not admitted"], **labels)

    with lesson.step("The sigmoid"):
        g = sigmoid(np.array([-5.0, 0, 5]))
        lesson.report("sigmoid", "At -5, 0, 5", g)

    with lesson.step("Cost and gradient"):
        initial_theta = np.zeros(3)
        cost, grad = costFunction(initial_theta, X, y)
        lesson.report("cost_at_zero", "J at θ = 0", cost)
        lesson.report("grad_at_zero", "Its gradient", grad)
        test_theta = np.array([-24, 0.2, 0.2])
        cost, grad = costFunction(test_theta, X, y)
        lesson.report("cost_at_test", "J at θ = (-24, 0.2, 0.2)", cost)
        lesson.report("grad_at_test", "Its gradient", grad)

    with lesson.step("Training with fminunc"):
        options = {"GradObj": "on", "MaxIter": 400}
        theta, cost = fminunc(lambda t: costFunction(t, X, y), initial_theta, options)
        lesson.report("fitted_cost", "J", cost)
        lesson.report("theta", "θ", theta)
        if lesson.draw:
            plotDecisionBoundary(theta, X, y)
            names = ["Admitted", "Not admitted", "Decision boundary"]
            lesson.figure("boundary", "The decision boundary", legend=names, **labels)

    with lesson.step("Prediction"):
        prob = sigmoid([1, 45, 85] @ theta)
        lesson.report("probability", "P(admitted) at 45, 85", prob)
        p = predict(theta, X)
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(np.ravel(p) == y))


if __name__ == "__main__":
    run_script("ex2", main)
