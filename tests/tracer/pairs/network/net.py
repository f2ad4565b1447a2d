import numpy as np


def forward(params, X, y):
    Theta1 = params[: 25 * 401].reshape(25, 401)
    Theta2 = params[25 * 401 :].reshape(10, 26)
    m = len(X)
    a2 = np.tanh(np.c_[np.ones(m), X] @ Theta1.T)
    h = np.c_[np.ones(m), a2] @ Theta2.T
    J = np.sum((h - np.eye(10)[y]) ** 2) / m
    p = h.argmax(axis=1)
    return J, p


X = np.sin(np.arange(1, 2000001).reshape(5000, 400, order="F"))
y = np.arange(1, 5001) % 10
rng = np.random.default_rng()
Theta1 = rng.uniform(-0.12, 0.12, (25, 401))
Theta2 = rng.uniform(-0.12, 0.12, (10, 26))
params = np.concatenate([Theta1.ravel(), Theta2.ravel()])
J, p = forward(params, X, y)
accuracy = np.mean(p == y) * 100
