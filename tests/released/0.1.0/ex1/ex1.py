"""Exercise 1: linear regression with one variable. Predict a shop's profit from its city's size."""

import numpy as np

from mlclass.common import add_ones
from mlclass.common.lesson import Lesson, run_script
from mlclass.ex1 import (
    plot_cost_contours,
    plot_cost_surface,
    plotData,
)

# Your functions
from warmUpExercise import warmUpExercise
from computeCost import computeCost
from gradientDescent import gradientDescent


def main(lesson: Lesson) -> None:
    with lesson.step("Warm-up"):
        lesson.report("identity", "Identity matrix", warmUpExercise())

    with lesson.step("The data"):
        data = lesson.load("ex1data1.txt")
        x, y = data[:, 0], data[:, 1]
        X = add_ones(x)
        if lesson.draw:
            plotData(x, y)
            lesson.figure("data", "Profit against population")

    with lesson.step("The cost"):
        lesson.report("cost_at_zero", "J at θ = (0, 0)", computeCost(X, y, np.zeros(2)))
        lesson.report("cost_at_guess", "J at θ = (-1, 2)", computeCost(X, y, np.array([-1.0, 2])))

    with lesson.step("Gradient descent"):
        alpha, num_iters = 0.01, 1500
        theta, J_history = gradientDescent(X, y, np.zeros(2), alpha, num_iters)
        lesson.report("theta", "θ", theta)
        lesson.report("final_cost", "J after the last step", J_history[-1])
        lesson.report("profit_35k", "Profit for 35,000 people", [1, 3.5] @ theta * 10_000)
        lesson.report("profit_70k", "Profit for 70,000 people", [1, 7] @ theta * 10_000)
        if lesson.draw:
            axes = plotData(x, y)
            axes.plot(x, X @ theta, label="Linear regression")
            axes.legend()
            lesson.figure("fit", "The fitted line")

    with lesson.step("The shape of J"):
        theta0, theta1 = np.linspace(-10, 10, 100), np.linspace(-1, 4, 100)
        J = np.array([[computeCost(X, y, np.array([a, b])) for b in theta1] for a in theta0])
        lesson.report("grid_minimum", "Lowest J on the grid", J.min())
        if lesson.draw:
            plot_cost_surface(theta0, theta1, J)
            lesson.figure("surface", "The cost is a bowl")
            plot_cost_contours(theta0, theta1, J, theta)
            lesson.figure("contours", "Contours of the cost")


if __name__ == "__main__":
    run_script("ex1", main, beside=__file__)
