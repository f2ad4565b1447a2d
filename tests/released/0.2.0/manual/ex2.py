import numpy as np
from mlclass.common import *
from mlclass.ex2 import *
# %%
print(sigmoid(np.array([0, np.log(3)])))  # prints: [0.5  0.75]
# %%
X_t, y_t = np.array([[1.0, 1], [1, 3]]), np.array([0.0, 1])
J_t, grad_t = costFunction(np.zeros(2), X_t, y_t)
print(f"{J_t:.3f}", grad_t)  # prints: 0.693 [ 0.  -0.5]
# %%
print(predict(np.array([-3.0, 1]), X_t).astype(int))  # prints: [0 1]
# %%
J_t, grad_t = costFunction(np.array([-3.0, 1]), X_t, y_t)
J_reg, grad_reg = costFunctionReg(np.array([-3.0, 1]), X_t, y_t, 4)
print(f"{J_reg - J_t:.3f}", grad_reg - grad_t)  # prints: 1.000 [0. 2.]
