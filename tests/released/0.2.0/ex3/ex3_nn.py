"""Exercise 3: a neural network's forward pass, with weights that are already trained."""

import numpy as np
from mlclass.ex3 import displayData, plot_labelled_digits
from mlclass.teaching.practice import Lesson, run_script

from predict import predict


def main(lesson: Lesson) -> None:
    with lesson.step("The data and the weights"):
        data = lesson.load("ex3data1.mat")
        X = data["X"]
        y = data["y"].ravel()  # label 10 is the digit 0
        weights = lesson.load("ex3weights.mat")
        Theta1 = weights["Theta1"]
        Theta2 = weights["Theta2"]
        sel = np.random.permutation(len(y))
        if lesson.draw:
            displayData(X[sel[:100]])
            lesson.figure("digits", "100 of the digits")

    with lesson.step("The network's predictions"):
        pred = predict(Theta1, Theta2, X)
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(np.ravel(pred) == y))

    with lesson.step("One digit at a time"):
        rp = np.random.permutation(len(y))[:9]
        digits = np.zeros(len(rp), dtype=int)
        for i in range(len(rp)):
            pred = predict(Theta1, Theta2, X[[rp[i]]])
            digits[i] = np.ravel(pred)[0] % 10
        lesson.report("sample_digits", "Predicted, true", np.column_stack([digits, y[rp] % 10]))
        if lesson.draw:
            plot_labelled_digits(X[rp], [f"predicted {digit}" for digit in digits])
            lesson.figure("predictions", "What the network reads")


if __name__ == "__main__":
    run_script("ex3_nn", main)
