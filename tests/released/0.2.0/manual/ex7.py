import numpy as np
from mlclass.common import *
from mlclass.ex7 import *
# %%
X_t = np.array([[1.0, 2], [3, 0], [5, 2]])
print(findClosestCentroids(X_t, np.array([[0.0, 0], [4, 0]])))  # prints: [1 2 2]
# %%
print(computeCentroids(X_t, np.array([1, 2, 2]), 2).tolist())  # prints: [[1.0, 2.0], [4.0, 1.0]]
# %%
print(sorted(kMeansInitCentroids(X_t, 3)[:, 0].tolist()))  # prints: [1.0, 3.0, 5.0]
# %%
U_t, S_t = pca(np.array([[3.0, 4], [-3, -4]]))
print(np.abs(U_t[:, 0]).round(3), np.max(S_t).round(3))  # prints: [0.6 0.8] 25.0
# %%
U_t = np.array([[0.6, -0.8], [0.8, 0.6]])
print(projectData(np.array([[5.0, 0]]), U_t, 1))  # prints: [[3.]]
# %%
print(recoverData(np.array([[3.0]]), U_t, 1))  # prints: [[1.8 2.4]]
