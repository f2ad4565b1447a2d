"""Exercise 1: linear regression with one variable. Predict a shop's profit from its city's size."""

import numpy as np
from mlclass.common import add_ones
from mlclass.ex1 import plotData, plot_cost_contours, plot_cost_surface, plot_descent
from mlclass.teaching.practice import Lesson, run_script

from computeCost import computeCost
from gradientDescent import gradientDescent
from warmUpExercise import warmUpExercise


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex1data1.txt")
        X = add_ones(data[:, 0])
        y = data[:, 1]
        if lesson.draw:
            plotData(X[:, 1], y)
            lesson.figure("data", "Profit against population")

    with lesson.step("Warm-up"):
        lesson.report("identity", "Identity matrix", warmUpExercise())

    with lesson.step("The cost"):
        J = computeCost(X, y, np.zeros(2))
        lesson.report("cost_at_zero", "J at θ = (0, 0)", J)
        J = computeCost(X, y, np.array([-1.0, 2]))
        lesson.report("cost_at_guess", "J at θ = (-1, 2)", J)

    with lesson.step("Gradient descent"):
        iterations = 1500
        alpha = 0.01
        theta, J_history = gradientDescent(X, y, np.zeros(2), alpha, iterations)
        lesson.report("theta", "θ", theta)
        lesson.report("final_cost", "J after the last step", J_history[-1])
        predict1 = [1, 3.5] @ theta
        predict2 = [1, 7] @ theta
        lesson.report("profit_35k", "Profit for 35,000 people", predict1 * 10000)
        lesson.report("profit_70k", "Profit for 70,000 people", predict2 * 10000)
        if lesson.draw:
            axes = plotData(X[:, 1], y)
            axes.plot(X[:, 1], X @ theta)
            lesson.figure("fit", "The fitted line", legend=["Training data", "Linear regression"])

    with lesson.step("The shape of J"):
        theta0_vals = np.linspace(-10, 10, 100)
        theta1_vals = np.linspace(-1, 4, 100)
        J_vals = np.zeros((100, 100))
        for i in range(100):
            for j in range(100):
                t = np.array([theta0_vals[i], theta1_vals[j]])
                J_vals[i, j] = computeCost(X, y, t)
        lesson.report("grid_minimum", "Lowest J on the grid", J_vals.min())
        if lesson.draw:
            plot_cost_surface(theta0_vals, theta1_vals, J_vals)
            lesson.figure("surface", "The cost is a bowl")
            steps = [0, 1, 10, 400, iterations]
            thetas = np.zeros((len(steps), 2))
            for k in range(1, len(steps)):
                thetas[k], _ = gradientDescent(X, y, np.zeros(2), alpha, steps[k])
            plot_cost_contours(theta0_vals, theta1_vals, J_vals, theta)
            plot_descent(thetas, steps)
            lesson.figure("contours", "Contours of the cost, and the path of the descent")


if __name__ == "__main__":
    run_script("ex1", main)
