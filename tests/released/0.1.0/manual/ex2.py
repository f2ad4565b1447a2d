# %%
import numpy as np

from mlclass.common import fminunc, load_dataset
from mlclass.ex2 import costFunctionReg, mapFeature, plotDecisionBoundary, predict

data = load_dataset("ex2data2.txt")
X, y = mapFeature(data[:, 0], data[:, 1]), data[:, 2]

theta, J = fminunc(lambda t: costFunctionReg(t, X, y, 1), np.zeros(28), {"MaxIter": 400})
print(f"{np.mean(predict(theta, X) == y):.1%}")  # prints: 86.4%
plotDecisionBoundary(theta, X, y)
# %%
from mlclass.ex2 import logistic_descent, plot_convergence, train_logistic

_, J_history = logistic_descent(X, y, np.zeros(28), 2, 2000, lambda_=1)
assert np.isclose(J_history[-1], J)

for method in "cg", "bfgs", "lbfgs":  # fminunc takes `method` too
    assert np.isclose(train_logistic(X, y, 1, method=method)[1], J)
plot_convergence(X, y, 1)

print(mapFeature(2, 3, degree=2))  # prints: [[1. 2. 3. 4. 6. 9.]]
