"""Exercise 3: a neural network's forward pass, with weights that are already trained."""

import numpy as np

from mlclass.common.lesson import Lesson, run_script
from mlclass.ex3 import (
    displayData,
    plot_labelled_digits,
)

# Your functions
from predict import predict


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex3data1.mat")
        X, y = data["X"], data["y"].ravel()  # label 10 is the digit 0
        weights = lesson.load("ex3weights.mat")
        Theta1, Theta2 = weights["Theta1"], weights["Theta2"]
        order = np.random.default_rng(lesson.seed).permutation(len(X))
        lesson.draws["order"] = order + 1  # Octave counts from 1
        if lesson.draw:
            displayData(X[order[-100:]])
            lesson.figure("digits", "100 of the digits")

    with lesson.step("Prediction"):
        p = predict(Theta1, Theta2, X)
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(np.ravel(p) == y))

    with lesson.step("One digit at a time"):
        labels = np.ravel([predict(Theta1, Theta2, X[[i]]) for i in order[:9]])
        lesson.report("sample_labels", "Label and digit", np.column_stack([labels, labels % 10]))
        if lesson.draw:
            plot_labelled_digits(X[order[:9]], [f"label {k}: digit {k % 10}" for k in labels])
            lesson.figure("predictions", "What the network predicts")


if __name__ == "__main__":
    run_script("ex3_nn", main, beside=__file__)
