# %%
import numpy as np

from mlclass.common import add_ones, load_dataset
from mlclass.ex1 import computeCost, gradientDescent

data = load_dataset("ex1data1.txt")  # synthetic; add your course folder to get the course's
X, y = add_ones(data[:, 0]), data[:, 1]

theta, J_history = gradientDescent(X, y, np.zeros(2), 0.01, 1500)
assert np.isclose(J_history[-1], computeCost(X, y, theta))
# %%
from mlclass.ex1 import featureNormalize, gradientDescentMulti, normalEqn

houses = load_dataset("ex1data2.txt")
X, y = houses[:, :2], houses[:, 2]
X_norm, mu, sigma = featureNormalize(X)

theta, _ = gradientDescentMulti(add_ones(X_norm), y, np.zeros(3), 0.3, 400)
by_descent = np.append(1, ([1650, 3] - mu) / sigma) @ theta
assert np.isclose(by_descent, [1, 1650, 3] @ normalEqn(add_ones(X), y))
# %%
from mlclass.ex1 import learning_rate_sweep, plot_learning_rates, power_features

alphas, J_histories, diverged = learning_rate_sweep(add_ones(X_norm), y)
plot_learning_rates(alphas, J_histories, diverged)
print(alphas[diverged])  # prints: [3.]

X_range, _, _ = featureNormalize(X, scale="range")  # divides by max - min
theta, _ = gradientDescent(add_ones(X_range), y, np.zeros(3), 1, 1000, lambda_=1)
assert np.allclose(theta, normalEqn(add_ones(X_range), y, lambda_=1))

theta = normalEqn(add_ones(power_features(X[:, 0], [1, 0.5])), y)  # area and its square root
