"""Exercise 1: linear regression with several variables. Predict the price of a house."""

import numpy as np
from mlclass.common import add_ones
from mlclass.common.figures import new_axes
from mlclass.ex1 import learning_rate_sweep, plot_learning_rates
from mlclass.teaching.practice import Lesson, run_script

from featureNormalize import featureNormalize
from gradientDescentMulti import gradientDescentMulti
from normalEqn import normalEqn


def main(lesson: Lesson) -> None:
    with lesson.step("The houses"):
        data = lesson.load("ex1data2.txt")
        X = data[:, :2]
        y = data[:, 2]
        house = np.array([1650, 3])
        lesson.report("first_rows", "Area, bedrooms, price", data[:10])

    with lesson.step("Feature normalisation"):
        X_norm, mu, sigma = featureNormalize(X)
        X_norm = add_ones(X_norm)
        house_norm = (house - mu) / sigma  # with the training set's mu and sigma
        lesson.report("mu", "mu", mu)
        lesson.report("sigma", "sigma", sigma)

    with lesson.step("Gradient descent, α = 0.01"):
        alpha = 0.01
        num_iters = 400
        theta, J_history = gradientDescentMulti(X_norm, y, np.zeros(3), alpha, num_iters)
        price = np.append(1, house_norm) @ theta
        lesson.report("theta_descent", "θ", theta)
        lesson.report("price_descent", "Price of 1650 sq ft, 3 beds", price)
        if lesson.draw:
            new_axes().plot(range(1, num_iters + 1), J_history)
            lesson.figure("convergence", "Descent at α = 0.01", xlabel="Step", ylabel="Cost J")

    with lesson.step("Choosing the learning rate"):
        alphas, J_histories, diverged = learning_rate_sweep(X_norm, y)
        lesson.report("diverging_rates", "Rates that diverge", alphas[diverged])
        if lesson.draw:
            plot_learning_rates(alphas, J_histories, diverged)
            lesson.figure("learning_rates", "Cost against step, by learning rate")
        theta, _ = gradientDescentMulti(X_norm, y, np.zeros(3), 0.3, num_iters)
        price = np.append(1, house_norm) @ theta
        lesson.report("theta_fast", "θ with α = 0.3", theta)
        lesson.report("price_fast", "Price of 1650 sq ft, 3 beds", price)

    with lesson.step("The normal equation, on the raw features"):
        theta = normalEqn(add_ones(X), y)
        price = np.append(1, house) @ theta
        lesson.report("theta_normal", "θ", theta)
        lesson.report("price_normal", "Price of 1650 sq ft, 3 beds", price)


if __name__ == "__main__":
    run_script("ex1_multi", main)
