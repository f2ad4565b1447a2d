# %%
import numpy as np
import scipy.io
import scipy.optimize

A = np.array([[1.0, 2, 3], [4, 5, 7]])
S = np.array([[2.0, 1], [5, 3]])
v = np.array([3.0, 1, 2])
y = np.array([1.0, 0])
