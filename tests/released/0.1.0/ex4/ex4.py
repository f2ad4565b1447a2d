"""Exercise 4: train a 400-25-10 neural network on handwritten digits by backpropagation."""

import numpy as np

from mlclass.common import fmincg, roll, unroll
from mlclass.common.lesson import Lesson, run_script
from mlclass.ex4 import (
    checkNNGradients,
    displayData,
    predict,
)

# Your functions
from sigmoidGradient import sigmoidGradient
from nnCostFunction import nnCostFunction
from randInitializeWeights import randInitializeWeights


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex4data1.mat")
        X, y = data["X"], data["y"].ravel()  # label 10 is the digit 0
        weights = lesson.load("ex4weights.mat")
        inputs, hidden, num_labels = X.shape[1], len(weights["Theta1"]), len(weights["Theta2"])
        rng = np.random.default_rng(lesson.seed)
        sample = rng.permutation(len(X))[:100]
        if lesson.draw:
            displayData(X[sample])
            lesson.figure("digits", "100 of the digits")

    with lesson.step("The cost of the given weights"):
        nn_params = unroll(weights["Theta1"], weights["Theta2"])
        for lambda_ in 0, 1, 3:
            J, _ = nnCostFunction(nn_params, inputs, hidden, num_labels, X, y, lambda_)
            lesson.report(f"cost_{lambda_}", f"J with λ = {lambda_}", J)

    with lesson.step("The sigmoid's gradient"):
        slopes = sigmoidGradient(np.array([-1, -0.5, 0, 0.5, 1]))
        lesson.report("sigmoid_gradient", "At -1, -0.5, 0, 0.5, 1", slopes)

    with lesson.step("Checking backpropagation"):
        for lambda_ in 0, 3:
            found = checkNNGradients(lambda_, cost=nnCostFunction, quiet=True)
            label = f"Relative difference, λ = {lambda_}"
            lesson.report(f"gradient_check_{lambda_}", label, found.difference)

    with lesson.step("Training with fmincg, λ = 1"):
        initial_nn_params = unroll(
            randInitializeWeights(inputs, hidden),
            randInitializeWeights(hidden, num_labels),
        )
        lesson.draws["initial_nn_params"] = initial_nn_params
        nn_params, costs, _ = fmincg(
            lambda p: nnCostFunction(p, inputs, hidden, num_labels, X, y, 1),
            initial_nn_params,
            {"MaxIter": 50},
            progress=lesson.progress,
        )
        Theta1, Theta2 = roll(nn_params, inputs, hidden, num_labels)
        p = predict(Theta1, Theta2, X)
        lesson.report("trained_cost", "J after 50 searches", costs[-1:])
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(p == y))
        if lesson.draw:
            displayData(Theta1[:, 1:])
            lesson.figure("hidden_units", "What each hidden unit looks for")


if __name__ == "__main__":
    run_script("ex4", main, beside=__file__)
