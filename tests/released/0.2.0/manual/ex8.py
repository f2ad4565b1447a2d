import numpy as np
from mlclass.common import *
from mlclass.ex8 import *
# %%
mu_t, sigma2_t = estimateGaussian(np.array([[1.0, 10], [3, 20]]))
print(mu_t.tolist(), sigma2_t.tolist())  # prints: [2.0, 15.0] [1.0, 25.0]
# %%
epsilon_t, F1_t = selectThreshold(np.array([1, 0, 1, 0]), np.array([0, 0.25, 0.5, 1]))
print(f"{epsilon_t:.3f} {F1_t:.1f}")  # prints: 0.501 0.8
# %%
Y_t, R_t = np.array([[5.0, 0]]), np.array([[True, False]])
J_t, grad_t = cofiCostFunc(np.array([2.0, 1, 3]), Y_t, R_t, 2, 1, 1, 1)
print(J_t, grad_t)  # prints: 11.5 [-1. -5.  3.]
