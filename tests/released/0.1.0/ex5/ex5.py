"""Exercise 5: bias against variance. Predict a dam's outflow from the change in its water level."""

import numpy as np

from mlclass.common import add_ones
from mlclass.common.lesson import Lesson, run_script
from mlclass.ex1 import plotData
from mlclass.ex5 import (
    average_learning_curve,
    featureNormalize,
    plot_learning_curve,
    plot_validation_curve,
    plotFit,
    trainLinearReg,
)
from mlclass.ex5.average_learning_curve import random_orders

# Your functions
from linearRegCostFunction import linearRegCostFunction
from learningCurve import learningCurve
from polyFeatures import polyFeatures
from validationCurve import validationCurve


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = {name: column.ravel() for name, column in lesson.load("ex5data1.mat").items()}
        x, y, yval = data["X"], data["y"], data["yval"]
        X, Xval = add_ones(x), add_ones(data["Xval"])
        labels = {"xlabel": "Change in water level", "ylabel": "Water flowing out of the dam"}
        if lesson.draw:
            plotData(x, y)
            lesson.figure("data", "The training set", **labels)

        def report_curve(key: str, title: str, errors: tuple, top: float) -> None:
            sizes = [f"i = {i}" for i in range(1, len(y) + 1)]
            lesson.report(key, f"Train, validation: {title}", np.column_stack(errors), sizes)
            if lesson.draw:
                plot_learning_curve(*errors)
                lesson.figure(key, f"Learning curve: {title}", xlim=(0, len(y) + 1), ylim=(0, top))

    with lesson.step("Cost and gradient"):
        J, grad = linearRegCostFunction(X, y, np.ones(2), 1)
        lesson.report("cost", "J at θ = (1, 1), λ = 1", J)
        lesson.report("grad", "Its gradient", grad)

    with lesson.step("A straight line has high bias"):
        theta = trainLinearReg(X, y, 0)
        lesson.report("line_theta", "θ", theta)
        if lesson.draw:
            axes = plotData(x, y)
            axes.plot(np.sort(x), add_ones(np.sort(x)) @ theta, "--", label="Straight line")
            axes.legend()
            lesson.figure("line", "A straight line underfits", **labels)
        report_curve("line_errors", "line", learningCurve(X, y, Xval, yval, 0), top=150)

    with lesson.step("Polynomial features"):
        p = 8
        _, mu, sigma = featureNormalize(polyFeatures(x, p))
        # All three sets are normalised with the training set's mu and sigma.
        X_poly, Xval_poly, Xtest_poly = (
            add_ones((polyFeatures(data[name], p) - mu) / sigma) for name in ("X", "Xval", "Xtest")
        )
        lesson.report("first_normalised_row", "First normalised row", X_poly[0])

    with lesson.step("Degree 8: high variance, a good fit, high bias"):
        for lambda_ in 0, 1, 100:
            if lesson.draw:
                plotData(x, y)
                theta = trainLinearReg(X_poly, y, lambda_)
                plotFit(x.min(), x.max(), mu, sigma, theta, p).legend()
                ylim = (y.min() - np.ptp(y), y.max() + np.ptp(y))
                lesson.figure(f"fit_{lambda_}", f"Degree 8, λ = {lambda_}", ylim=ylim, **labels)
            errors = learningCurve(X_poly, y, Xval_poly, yval, lambda_)
            top = 150 if lambda_ == 100 else 100
            report_curve(f"poly_errors_{lambda_}", f"λ = {lambda_}", errors, top)

    with lesson.step("Choosing λ on the validation set"):
        lambda_vec, error_train, error_val = validationCurve(X_poly, y, Xval_poly, yval)
        table = np.column_stack([error_train, error_val])
        lesson.report(
            "curve_errors", "Train, validation", table, [f"λ = {L:g}" for L in lambda_vec]
        )
        if lesson.draw:
            plot_validation_curve(lambda_vec, error_train, error_val)
            lesson.figure("validation_curve", "Validation curve")
        best = lambda_vec[np.argmin(error_val)]
        theta = trainLinearReg(X_poly, y, best)
        error_test, _ = linearRegCostFunction(Xtest_poly, data["ytest"], theta, 0)
        lesson.report("best_lambda", "Best λ", best)
        lesson.report("test_error", "Its test error", error_test)

    with lesson.step("A learning curve averaged over 50 random draws"):
        errors = average_learning_curve(X_poly, y, Xval_poly, yval, 0.01, seed=lesson.seed)
        report_curve("averaged_errors", "mean at λ = 0.01", errors, top=100)
        orders, val_orders = random_orders(len(y), len(yval), 50, lesson.seed)
        lesson.draws |= {"orders": orders + 1, "val_orders": val_orders + 1}  # for Octave


if __name__ == "__main__":
    run_script("ex5", main, beside=__file__)
