import numpy as np
from mlclass.common import *
from mlclass.ex6 import *
# %%
print(f"{gaussianKernel(np.array([1.0, 1]), np.array([4.0, 5]), 5):.3f}")  # prints: 0.607
# %%
X_t, y_t = np.array([[0.0], [0.001], [5], [5.001]]), np.array([0, 0, 1, 1])
print(*dataset3Params(X_t, y_t, X_t + 0.002, y_t))  # prints: 0.01 0.01
# %%
print(*processEmail("You're saving $10, Zebedee!"))  # prints: 1910 1378 1467 486
# %%
print(emailFeatures(np.array([3, 1, 3]))[:5].astype(int))  # prints: [1 0 1 0 0]
