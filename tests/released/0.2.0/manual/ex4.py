import numpy as np
from mlclass.common import *
from mlclass.ex4 import *
# %%
print(sigmoidGradient(np.array([0, np.log(3)])))  # prints: [0.25   0.1875]
# %%
params_t = unroll(np.array([[-2.0, 1]]), np.array([[-1.0, 2], [2, -4]]))
J_t, grad_t = nnCostFunction(params_t, 1, 1, 2, np.array([[2.0]]), np.array([1]), 0)
print(f"{J_t:.3f}", grad_t)  # prints: 1.386 [-0.75 -1.5  -0.5   0.5  -0.25  0.25]
# %%
W_t = randInitializeWeights(400, 25)
print(W_t.shape, W_t.min().round(2), W_t.max().round(2))  # prints: (25, 401) -0.12 0.12
