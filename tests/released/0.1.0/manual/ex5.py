# %%
from mlclass.common import add_ones, load_dataset
from mlclass.ex5 import featureNormalize, learningCurve, polyFeatures, validationCurve

dam = load_dataset("ex5data1.mat")
y, yval = dam["y"], dam["yval"]
X, mu, sigma = featureNormalize(polyFeatures(dam["X"], 8))
Xval = (polyFeatures(dam["Xval"], 8) - mu) / sigma  # the training set's mu and sigma
X, Xval = add_ones(X), add_ones(Xval)

error_train, error_val = learningCurve(X, y, Xval, yval, 0)
lambda_vec, _, by_lambda = validationCurve(X, y, Xval, yval)
print(lambda_vec[by_lambda.argmin()])  # prints: 1.0
# %%
import numpy as np

from mlclass.ex5 import bias_or_variance, select_model, split_data, trainLinearReg, worst_examples

print(bias_or_variance(error_train[-1], error_val[-1], target=4))  # prints: high-variance
rows, errors = worst_examples(yval, Xval @ trainLinearReg(X, y, 1), count=3)

x = np.linspace(-2, 2, 200)
noisy = x**3 + np.random.default_rng(0).normal(0, 0.3, 200)
chosen = select_model(*split_data(x, noisy, seed=0), degrees=[1, 2, 3])
print(chosen.degree, chosen.lambda_, chosen.error_test)
