"""Exercise 3: one-vs-all logistic regression. Recognise handwritten digits."""

import numpy as np
from mlclass.common import add_ones
from mlclass.ex3 import displayData
from mlclass.teaching.practice import Lesson, run_script

from lrCostFunction import lrCostFunction
from oneVsAll import oneVsAll
from predictOneVsAll import predictOneVsAll


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex3data1.mat")
        X = data["X"]
        y = data["y"].ravel()  # label 10 is the digit 0
        num_labels = 10
        rand_indices = np.random.permutation(len(y))
        if lesson.draw:
            displayData(X[rand_indices[:100]])
            lesson.figure("digits", "100 of the digits")

    with lesson.step("The vectorised cost"):
        theta_t = np.array([-2.0, -1, 1, 2])
        X_t = add_ones(np.arange(1, 16).reshape(5, 3, order="F") / 10)
        y_t = np.array([1.0, 0, 1, 0, 1])
        lambda_t = 3
        J, grad = lrCostFunction(theta_t, X_t, y_t, lambda_t)
        lesson.report("test_cost", "J on a small test", J)
        lesson.report("test_grad", "Its gradient", grad)

    with lesson.step("Training ten classifiers, λ = 0.1"):
        lambda_ = 0.1
        all_theta = oneVsAll(X, y, num_labels, lambda_)
        lesson.report("all_theta_shape", "Shape of all_theta", np.shape(all_theta))

    with lesson.step("Prediction"):
        pred = predictOneVsAll(all_theta, X)
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(np.ravel(pred) == y))


if __name__ == "__main__":
    run_script("ex3", main)
