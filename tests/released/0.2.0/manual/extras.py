import numpy as np

from mlclass.common import add_ones, load_dataset
# %%
from mlclass.ex1 import featureNormalize, gradientDescent, normalEqn, power_features
from mlclass.ex1 import learning_rate_sweep, plot_learning_rates

houses = load_dataset("ex1data2.txt")
X, y = houses[:, :2], houses[:, 2]

alphas, J_histories, diverged = learning_rate_sweep(add_ones(featureNormalize(X)[0]), y)
plot_learning_rates(alphas, J_histories, diverged)
print(alphas[diverged])  # prints: [3.]

X_range, _, _ = featureNormalize(X, scale="range")  # divides by max - min
theta, _ = gradientDescent(add_ones(X_range), y, np.zeros(3), 1, 1000, lambda_=1)
assert np.allclose(theta, normalEqn(add_ones(X_range), y, lambda_=1))

theta = normalEqn(add_ones(power_features(X[:, 0], [1, 0.5])), y)  # area and its square root
# %%
from mlclass.ex2 import logistic_descent, mapFeature, plot_convergence, train_logistic

chips = load_dataset("ex2data2.txt")
X, y = mapFeature(chips[:, 0], chips[:, 1]), chips[:, 2]

_, J_history = logistic_descent(X, y, np.zeros(28), 2, 2000, lambda_=1)
for method in "cg", "bfgs", "lbfgs":  # fminunc takes `method` too
    assert np.isclose(train_logistic(X, y, 1, method=method)[1], J_history[-1])
plot_convergence(X, y, 1)

print(mapFeature(2, 3, degree=2))  # prints: [[1. 2. 3. 4. 6. 9.]]
# %%
from mlclass.ex4 import check_gradient, checkNNGradients, predict_network, train_network

digits = load_dataset("ex4data1.mat")
X, y = digits["X"][::10], digits["y"][::10].ravel()

Thetas, costs = train_network(X, y, (25, 10), 10, 0.1, max_iter=150)
assert np.mean(predict_network(Thetas, X) == y) > 0.9
assert checkNNGradients(1, hidden_layer_size=(4, 3), quiet=True)


def cost(theta):
    return theta[1:] @ theta[1:], 2 * theta  # the gradient forgets to spare the intercept


print(check_gradient(cost, [1.0, 2, 3]))  # prints: grad[0] (Octave: grad(1)) is 2
# %%
from mlclass.ex5 import bias_or_variance, select_model, split_data

x = np.linspace(-2, 2, 200)
noisy = x**3 + np.random.default_rng(0).normal(0, 0.3, 200)
chosen = select_model(*split_data(x, noisy, seed=0), degrees=[1, 2, 3])
print(chosen.degree, chosen.lambda_, chosen.error_test)

print(bias_or_variance(0.6, 43, target=4))  # prints: high-variance
# %%
from mlclass.ex6 import emailFeatures, processEmail, svmPredict, svmTrain

corners, odd = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
model = svmTrain(corners, odd, 100, lambda x1, x2: (1 + x1 @ x2) ** 2)
print(svmPredict(model, corners))  # prints: [0 1 1 0]

found = processEmail("Cheap watches!", vocabList=["watch", "clock", "cheap"])
print(found, emailFeatures(found, n=3))  # prints: [3 1] [1. 0. 1.]
# %%
from mlclass.ex8 import loadMovieList, multivariateGaussian, normalizeRatings, train_recommender

ratings = load_dataset("ex8_movies.mat")
Ynorm, Ymean = normalizeRatings(ratings["Y"], ratings["R"])
X, Theta, costs = train_recommender(Ynorm, ratings["R"], 10, 10, max_iter=30)
print(loadMovieList()[np.argmax(X @ Theta[0] + Ymean)])  # for the first user

together, apart = multivariateGaussian([[1, 1], [1, -1]], [0, 0], [[1, 0.9], [0.9, 1]])
assert together > 1000 * apart
