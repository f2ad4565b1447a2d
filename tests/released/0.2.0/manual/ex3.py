import numpy as np
from mlclass.common import *
from mlclass.ex3 import *
# %%
J_t, grad_t = lrCostFunction(np.array([-2.0, 2]), np.array([[1.0, 1]]), np.array([1.0]), 1)
print(f"{J_t:.3f}", grad_t)  # prints: 2.693 [-0.5  1.5]
# %%
all_theta_t = oneVsAll(np.array([[-1.0], [0], [1]]), np.array([1, 2, 3]), 3, 0.1)
print(all_theta_t.shape, all_theta_t[:, 1].round().astype(int))  # prints: (3, 2) [-3  0  3]
# %%
all_theta_t = np.array([[0.0, -1], [1, 0], [0, 1]])
print(predictOneVsAll(all_theta_t, np.array([[2.0], [0]])))  # prints: [3 2]
# %%
Theta1_t, Theta2_t = np.array([[0.0, 1]]), np.array([[0.0, 1], [1, -1]])
print(predict(Theta1_t, Theta2_t, np.log([[3], [1 / 3]])))  # prints: [1 2]
