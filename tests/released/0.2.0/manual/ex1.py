import numpy as np
from mlclass.common import *
from mlclass.ex1 import *
# %%
print(warmUpExercise()[1])  # prints: [0. 1. 0. 0. 0.]
# %%
X_t, y_t = np.array([[1.0, 1], [1, 2]]), np.array([2.0, 5])
print(computeCost(X_t, y_t, np.array([0.0, 1])))  # prints: 2.5
# %%
theta_t, J_history_t = gradientDescent(X_t, y_t, np.array([0.0, 1]), 0.1, 1)
print(theta_t, J_history_t.round(3))  # prints: [0.2  1.35] [1.153]
# %%
X_norm_t, mu_t, sigma_t = featureNormalize(np.array([[1.0, 10], [3, 20], [5, 30]]))
print(X_norm_t[:, 0], mu_t, sigma_t)  # prints: [-1.  0.  1.] [ 3. 20.] [ 2. 10.]
# %%
house_t = np.array([[1.0, 2, 3]]), np.array([4.0]), np.ones(3)
print(computeCostMulti(*house_t))  # prints: 2.0
print(gradientDescentMulti(*house_t, 0.1, 1)[0])  # prints: [0.8 0.6 0.4]
# %%
print(normalEqn(X_t, y_t).round(6))  # prints: [-1.  3.]
