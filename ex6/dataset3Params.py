from functools import partial

import numpy as np

from mlclass.common.acceleration import batch_grid_search
from mlclass.common.acceleration.kernels import enable_warm_start
from mlclass.common.validation import Binary, Matrix, validate_arguments
from mlclass.ex6.gaussianKernel import gaussianKernel
from mlclass.ex6.svmPredict import svmPredict
from mlclass.ex6.svmTrain import intercept, smo, svmTrain


@validate_arguments(X="m, n", y="m", Xval="mval, n", yval="mval")
@batch_grid_search((0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0), smo, intercept)
@enable_warm_start
def dataset3Params(X: Matrix, y: Binary, Xval: Matrix, yval: Binary) -> tuple[float, float]:
    """The C and sigma of the Gaussian SVM that makes the fewest errors on the validation set.

    Try 0.01, 0.03, 0.1, 0.3, 1, 3, 10 and 30 for each: train on X and y with svmTrain, and count
    the errors of svmPredict on Xval. A tie goes to the lowest C, and then to the lowest sigma.

    X is (m, n) and Xval is (mval, n), without ones; y is (m,) and yval is (mval,), of 0 and 1.

    Beyond the course: on up to 500 examples, common/acceleration/batched_smo.py replaces the loops
    below, and trains the 64 models together. On more, each starts from the one at the previous C.

    Octave trap: ~= is !=. A flat vector != a column gives a whole matrix, and no error.
    """
    values = [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]
    errors = np.zeros((8, 8))
    for j in range(8):
        kernel = partial(gaussianKernel, sigma=values[j])
        for i in range(8):
            model = svmTrain(X, y, values[i], kernel)
            errors[i, j] = np.mean(svmPredict(model, Xval) != yval)

    # The first of the lowest, row by row
    i, j = np.argwhere(errors == errors.min())[0].tolist()
    C = values[i]
    sigma = values[j]
    return C, sigma
