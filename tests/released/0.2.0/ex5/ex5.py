"""Exercise 5: bias against variance. Predict a dam's outflow from the change in its water level."""

import numpy as np
from mlclass.common import add_ones
from mlclass.ex1 import plotData
from mlclass.ex5 import (
    average_learning_curve,
    featureNormalize,
    plotFit,
    plot_learning_curve,
    plot_validation_curve,
    trainLinearReg,
)
from mlclass.teaching.practice import Lesson, run_script

from learningCurve import learningCurve
from linearRegCostFunction import linearRegCostFunction
from polyFeatures import polyFeatures
from validationCurve import validationCurve


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex5data1.mat")
        X, y = data["X"].ravel(), data["y"].ravel()
        Xval, yval = data["Xval"].ravel(), data["yval"].ravel()
        Xtest, ytest = data["Xtest"].ravel(), data["ytest"].ravel()
        sizes = [f"i = {i}" for i in range(1, len(y) + 1)]
        view = -4, 170  # one scale for all the learning curves
        labels = {"xlabel": "Change in water level", "ylabel": "Water flowing out of the dam"}
        if lesson.draw:
            plotData(X, y)
            lesson.figure("data", "The training set", **labels)

    with lesson.step("Cost and gradient"):
        J, grad = linearRegCostFunction(add_ones(X), y, np.ones(2), 1)
        lesson.report("cost", "J at θ = (1, 1), λ = 1", J)
        lesson.report("grad", "Its gradient", grad)

    with lesson.step("A straight line"):
        theta = trainLinearReg(add_ones(X), y, 0)
        lesson.report("line_theta", "θ", theta)
        if lesson.draw:
            axes = plotData(X, y)
            axes.plot(X, add_ones(X) @ theta)
            lesson.figure("line", "A straight line underfits", **labels)

    with lesson.step("The line's learning curve"):
        error_train, error_val = learningCurve(add_ones(X), y, add_ones(Xval), yval, 0)
        errors = np.column_stack([error_train, error_val])
        lesson.report("line_errors", "Train, validation", errors, sizes)
        if lesson.draw:
            plot_learning_curve(error_train, error_val)
            lesson.figure("line_errors", "Learning curve of the line", ylim=view)

    with lesson.step("Polynomial features"):
        p = 8
        X_poly, mu, sigma = featureNormalize(polyFeatures(X, p))
        X_poly = add_ones(X_poly)
        # The other sets take the training set's mu and sigma
        X_poly_val = add_ones((polyFeatures(Xval, p) - mu) / sigma)
        X_poly_test = add_ones((polyFeatures(Xtest, p) - mu) / sigma)
        lesson.report("first_normalised_row", "First normalised row", X_poly[0])

    with lesson.step("Degree 8: high variance, a good fit, high bias"):
        for lambda_ in 0, 1, 100:
            theta = trainLinearReg(X_poly, y, lambda_)
            error_train, error_val = learningCurve(X_poly, y, X_poly_val, yval, lambda_)
            errors = np.column_stack([error_train, error_val])
            key = f"poly_errors_{lambda_}"
            lesson.report(key, f"Train, validation: λ = {lambda_}", errors, sizes)
            if lesson.draw:
                plotData(X, y)
                plotFit(X.min(), X.max(), mu, sigma, theta, p)
                limits = y.min() - np.ptp(y), y.max() + np.ptp(y)
                lesson.figure(f"fit_{lambda_}", f"Degree 8, λ = {lambda_}", ylim=limits, **labels)
                plot_learning_curve(error_train, error_val)
                lesson.figure(key, f"Learning curve at degree 8, λ = {lambda_}", ylim=view)

    with lesson.step("Choosing λ on the validation set"):
        lambda_vec, error_train, error_val = validationCurve(X_poly, y, X_poly_val, yval)
        errors = np.column_stack([error_train, error_val])
        lambdas = [f"λ = {each:g}" for each in lambda_vec]
        lesson.report("curve_errors", "Train, validation", errors, lambdas)
        if lesson.draw:
            plot_validation_curve(lambda_vec, error_train, error_val)
            lesson.figure("validation_curve", "Validation curve")
        best = np.argmin(error_val)
        theta = trainLinearReg(X_poly, y, lambda_vec[best])
        error_test, _ = linearRegCostFunction(X_poly_test, ytest, theta, 0)
        lesson.report("best_lambda", "Best λ", lambda_vec[best])
        lesson.report("test_error", "Its test error", error_test)

    with lesson.step("A learning curve averaged over 50 random draws"):
        error_train, error_val = average_learning_curve(X_poly, y, X_poly_val, yval, 0.01)
        errors = np.column_stack([error_train, error_val])
        lesson.report("averaged_errors", "Train, validation: λ = 0.01", errors, sizes)
        if lesson.draw:
            plot_learning_curve(error_train, error_val)
            lesson.figure("averaged_errors", "The mean of 50 learning curves, λ = 0.01", ylim=view)


if __name__ == "__main__":
    run_script("ex5", main)
