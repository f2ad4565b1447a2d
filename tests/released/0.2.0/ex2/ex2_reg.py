"""Exercise 2: regularised logistic regression. Predict which microchips pass from two tests."""

import numpy as np
from mlclass.common import fminunc
from mlclass.ex2 import mapFeature, plotData, plotDecisionBoundary, plot_convergence
from mlclass.teaching.practice import Lesson, run_script

from costFunctionReg import costFunctionReg
from predict import predict


def main(lesson: Lesson) -> None:
    with lesson.step("The microchips"):
        data = lesson.load("ex2data2.txt")
        X = mapFeature(data[:, 0], data[:, 1])
        y = data[:, 2]
        labels = {"xlabel": "Microchip test 1", "ylabel": "Microchip test 2"}
        if lesson.draw:
            plotData(data[:, :2], y)
            lesson.figure("data", "Microchips", legend=["Accepted", "Rejected"], **labels)

    with lesson.step("Regularised cost and gradient"):
        initial_theta = np.zeros(X.shape[1])
        cost, grad = costFunctionReg(initial_theta, X, y, 1)
        lesson.report("cost_at_zero", "J at θ = 0, λ = 1", cost)
        lesson.report("grad_at_zero", "Its gradient, first five", grad[:5])
        test_theta = np.ones(X.shape[1])
        cost, grad = costFunctionReg(test_theta, X, y, 10)
        lesson.report("cost_at_ones", "J at θ = 1, λ = 10", cost)
        lesson.report("grad_at_ones", "Its gradient, first five", grad[:5])

    with lesson.step("A good fit, an overfit and an underfit"):
        options = {"GradObj": "on", "MaxIter": 400}
        for lambda_ in 1, 0, 100:
            theta, J = fminunc(lambda t: costFunctionReg(t, X, y, lambda_), initial_theta, options)
            p = predict(theta, X)
            accuracy = 100 * np.mean(np.ravel(p) == y)
            lesson.report(f"fitted_cost_{lambda_}", f"J with λ = {lambda_}", J)
            lesson.report(f"accuracy_{lambda_}", "Its training accuracy (%)", accuracy)
            if lesson.draw:
                plotDecisionBoundary(theta, X, y)
                names = ["Accepted", "Rejected", "Decision boundary"]
                lesson.figure(f"lambda_{lambda_}", f"λ = {lambda_}", legend=names, **labels)

    with lesson.step("Optimisers side by side"):
        if lesson.draw:
            plot_convergence(X, y, 1)
            lesson.figure("optimisers", "Four optimisers on the same cost, λ = 1")


if __name__ == "__main__":
    run_script("ex2_reg", main)
