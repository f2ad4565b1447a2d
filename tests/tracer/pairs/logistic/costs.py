import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def cost_function_reg(theta, X, y, lambda_):
    m = y.size
    h = sigmoid(X @ theta)
    penalty = lambda_ / (2 * m) * np.sum(theta[1:] ** 2)
    J = -(y @ np.log(h) + (1 - y) @ np.log(1 - h)) / m + penalty
    grad = X.T @ (h - y) / m
    grad[1:] += lambda_ / m * theta[1:]
    return J, grad
