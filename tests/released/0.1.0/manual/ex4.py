# %%
import numpy as np

from mlclass.common import fmincg, load_dataset, roll, unroll
from mlclass.ex4 import checkNNGradients, nnCostFunction, predict, randInitializeWeights

digits = load_dataset("ex4data1.mat")
X, y = digits["X"], digits["y"].ravel()
assert checkNNGradients(3).difference < 1e-9

start = unroll(randInitializeWeights(400, 25, seed=1), randInitializeWeights(25, 10, seed=2))
nn_params, costs, _ = fmincg(lambda p: nnCostFunction(p, 400, 25, 10, X, y, 1), start, 50)
Theta1, Theta2 = roll(nn_params, 400, 25, 10)
assert np.mean(predict(Theta1, Theta2, X) == y) > 0.93
# %%
from mlclass.ex4 import check_gradient, predict_network, train_network

Thetas, costs = train_network(X, y, (25, 10), 10, 1, max_iter=150)
assert np.mean(predict_network(Thetas, X) == y) > 0.9
assert checkNNGradients(1, hidden_layer_size=(4, 3), quiet=True)
# %%
def cost(theta):
    return theta[1:] @ theta[1:], 2 * theta  # the gradient forgets to spare the intercept


print(check_gradient(cost, [1.0, 2, 3]))  # prints: grad[0] (Octave: grad(1)) is 2
