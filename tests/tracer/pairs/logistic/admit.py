import matplotlib.pyplot as plt
import numpy as np
from costs import cost_function_reg, sigmoid
from scipy import optimize

data = np.loadtxt("C:\\Users\\me\\marks.txt", delimiter=",")
X, y = data[:, :2], data[:, 2]
fig, (left, middle, right) = plt.subplots(1, 3)
left.plot(X[y == 1, 0], X[y == 1, 1], "k+")
plt.show()
input("Paused.")

mu = X.mean(axis=0)
sigma = X.std(axis=0, ddof=1)
X = X - mu
X = X / sigma
X = np.c_[np.ones(len(X)), X]
m, n = X.shape
lambda_ = 2
initial_theta = np.zeros(n)
cost, grad = cost_function_reg(initial_theta, X, y, lambda_)
print(f"Cost at zero: {cost:.3f}")

res = optimize.minimize(cost_function_reg, initial_theta, (X, y, lambda_), jac=True, method="TNC")
theta = res.x
cost = res.fun

prob = sigmoid(np.r_[1, ([45, 85] - mu) / sigma] @ theta)
p = sigmoid(X @ theta) >= 0.5
surest = np.argmax(X @ theta)
print("Train accuracy: %.1f" % (np.mean(p == y) * 100))
