import numpy as np
from mlclass.common import *
from mlclass.ex5 import *
# %%
X_t, y_t = np.array([[1.0, 1], [1, 2]]), np.array([2.0, 5])
J_t, grad_t = linearRegCostFunction(X_t, y_t, np.array([1.0, 2]), 1)
print(J_t, grad_t)  # prints: 1.25 [0.5 1.5]
# %%
Xval_t, yval_t = np.array([[1.0, 3]]), np.array([8.0])
train_t, val_t = learningCurve(X_t, y_t, Xval_t, yval_t, 2)
print(train_t.round(2), val_t.round(2))  # prints: [0.   0.72] [18.    6.48]
# %%
print(polyFeatures(np.array([2.0, 3]), 3).tolist())  # prints: [[2.0, 4.0, 8.0], [3.0, 9.0, 27.0]]
# %%
lambdas_t, train_t, val_t = validationCurve(X_t, y_t, Xval_t, yval_t)
print(lambdas_t[7], train_t[7].round(2), val_t[7].round(2))  # prints: 1.0 0.5 4.5
