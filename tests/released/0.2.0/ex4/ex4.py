"""Exercise 4: train a 400-25-10 neural network on handwritten digits by backpropagation."""

import numpy as np
from mlclass.common import fmincg, roll, unroll
from mlclass.ex4 import checkNNGradients, displayData, predict
from mlclass.teaching.practice import Lesson, run_script

from nnCostFunction import nnCostFunction
from randInitializeWeights import randInitializeWeights
from sigmoidGradient import sigmoidGradient


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex4data1.mat")
        X = data["X"]
        y = data["y"].ravel()  # label 10 is the digit 0
        weights = lesson.load("ex4weights.mat")
        input_layer_size = X.shape[1]
        hidden_layer_size = len(weights["Theta1"])
        num_labels = len(weights["Theta2"])
        sizes = input_layer_size, hidden_layer_size, num_labels
        sel = np.random.permutation(len(y))
        if lesson.draw:
            displayData(X[sel[:100]])
            lesson.figure("digits", "100 of the digits")

    with lesson.step("The sigmoid's gradient"):
        g = sigmoidGradient(np.array([-1, -0.5, 0, 0.5, 1]))
        lesson.report("sigmoid_gradient", "At -1, -0.5, 0, 0.5, 1", g)

    with lesson.step("The cost of the given weights"):
        nn_params = unroll(weights["Theta1"], weights["Theta2"])
        for lambda_ in 0, 1, 3:
            J, _ = nnCostFunction(nn_params, *sizes, X, y, lambda_)
            lesson.report(f"cost_{lambda_}", f"J with λ = {lambda_}", J)

    with lesson.step("Checking backpropagation"):
        for lambda_ in 0, 3:
            diff = checkNNGradients(lambda_, cost=nnCostFunction, quiet=True).difference
            lesson.report(f"gradient_check_{lambda_}", f"Relative difference, λ = {lambda_}", diff)

    with lesson.step("Random weights to start from"):
        initial_Theta1 = randInitializeWeights(input_layer_size, hidden_layer_size)
        initial_Theta2 = randInitializeWeights(hidden_layer_size, num_labels)
        initial_nn_params = unroll(initial_Theta1, initial_Theta2)
        lesson.report("initial_shape", "Shape of initial_Theta1", np.shape(initial_Theta1))

    with lesson.step("Training with fmincg, λ = 1"):
        options = {"MaxIter": 50}
        lambda_ = 1
        costFunction = lambda p: nnCostFunction(p, *sizes, X, y, lambda_)
        nn_params, cost, _ = fmincg(costFunction, initial_nn_params, options)
        Theta1, Theta2 = roll(nn_params, *sizes)
        pred = predict(Theta1, Theta2, X)
        lesson.report("trained_cost", "J after 50 searches", cost[-1:])
        lesson.report("accuracy", "Training accuracy (%)", 100 * np.mean(pred == y))
        if lesson.draw:
            displayData(Theta1[:, 1:])
            lesson.figure("hidden_units", "What each hidden unit looks for")


if __name__ == "__main__":
    run_script("ex4", main)
