import numpy as np
from functools import partial
from mlclass.ex6 import svmPredict, svmTrain

from gaussianKernel import gaussianKernel


def dataset3Params(X, y, Xval, yval):
    """The C and sigma of the Gaussian SVM that makes the fewest errors on the validation set.

    Try 0.01, 0.03, 0.1, 0.3, 1, 3, 10 and 30 for each: train on X and y with svmTrain, and count
    the errors of svmPredict on Xval. A tie goes to the lowest C, and then to the lowest sigma.

    X is (m, n) and Xval is (mval, n), without ones; y is (m,) and yval is (mval,), of 0 and 1.

    Octave trap: ~= is !=. A flat vector != a column gives a whole matrix, and no error.
    """
    # Replace the next line with your code, ending in: return C, sigma
    raise NotImplementedError("dataset3Params")
