import numpy as np


def computeCost(X, y, theta):
    m = len(y)
    errors = X @ theta - y
    return np.sum(errors**2) / (2 * m)


x = np.linspace(0, 3, 30)
y = 2 - 0.7 * x + np.random.normal(0, 0.2, 30)
order = np.random.permutation(30)
train = order[:20]
X = np.c_[np.ones(20), x[train]]
y = y[train]
theta = np.zeros(2)
alpha = 0.002
iterations = 5000
history = []
for k in range(iterations):
    grad = X.T @ (X @ theta - y) / 20
    theta = theta - alpha * grad
    history.append(computeCost(X, y, theta))
best = np.linalg.lstsq(X, y)[0]

total = 0
for i in range(20):
    total += abs(X[i] @ best - y[i])
slopes = np.arange(-1, 1.1, 0.25)
costs = [computeCost(X, y, np.array([2, slope])) for slope in slopes]
