# %%
import numpy as np

from mlclass.common import load_dataset
from mlclass.ex3 import displayData, oneVsAll, predict, predictOneVsAll

digits = load_dataset("ex3data1.mat")
X, y = digits["X"], digits["y"].ravel()
displayData(X[::50])

all_theta = oneVsAll(X, y, 10, 0.1)
print(f"{np.mean(predictOneVsAll(all_theta, X) == y):.0%}")  # prints: 95%
# %%
weights = load_dataset("ex3weights.mat")
p = predict(weights["Theta1"], weights["Theta2"], X)
print(f"{np.mean(p == y):.0%}")  # prints: 97%
