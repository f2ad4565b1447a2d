"""Exercise 2: regularised logistic regression. Predict which microchips pass from two tests."""

from functools import partial

import numpy as np

from mlclass.common import fminunc
from mlclass.common.lesson import Lesson, run_script
from mlclass.ex2 import (
    mapFeature,
    plot_convergence,
    plotData,
    plotDecisionBoundary,
)

# Your functions
from predict import predict
from costFunctionReg import costFunctionReg


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex2data2.txt")
        X, y = mapFeature(data[:, 0], data[:, 1]), data[:, 2]
        n = X.shape[1]
        labels = {"xlabel": "Microchip test 1", "ylabel": "Microchip test 2"}
        if lesson.draw:
            plotData(data[:, :2], y).legend(["Accepted", "Rejected"], loc="upper right")
            lesson.figure("data", "No straight line separates these", **labels)

    with lesson.step("Cost and gradient"):
        J, grad = costFunctionReg(np.zeros(n), X, y, 1)
        lesson.report("cost_at_zero", "J at θ = 0, λ = 1", J)
        lesson.report("grad_at_zero", "Its gradient, first five", grad[:5])
        J, grad = costFunctionReg(np.ones(n), X, y, 10)
        lesson.report("cost_at_ones", "J at θ = 1, λ = 10", J)
        lesson.report("grad_at_ones", "Its gradient, first five", grad[:5])

    with lesson.step("Training with fminunc"):
        for lambda_, verdict in (1, "a good fit"), (0, "overfitting"), (100, "underfitting"):
            cost = partial(lambda L, t: costFunctionReg(t, X, y, L), lambda_)
            theta, J = fminunc(cost, np.zeros(n), {"MaxIter": 400})
            accuracy = 100 * np.mean(np.ravel(predict(theta, X)) == y)
            lesson.report(f"fitted_cost_{lambda_}", f"J with λ = {lambda_}", J)
            lesson.report(f"accuracy_{lambda_}", "Its training accuracy (%)", accuracy)
            if lesson.draw:
                axes = plotDecisionBoundary(theta, X, y)
                axes.legend(["Accepted", "Rejected", "Decision boundary"], loc="upper right")
                lesson.figure(f"lambda_{lambda_}", rf"$\lambda$ = {lambda_}: {verdict}", **labels)

    with lesson.step("Optimisers side by side"):
        if lesson.draw:
            plot_convergence(X, y, 1)
            lesson.figure("optimisers", r"Four optimisers on the same cost, $\lambda$ = 1")


if __name__ == "__main__":
    run_script("ex2_reg", main, beside=__file__)
