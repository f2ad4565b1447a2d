import numpy as np

from mlclass.common.validation import (
    Array,
    Integers,
    Matrix,
    NonNegative,
    Seed,
    Size,
    Vector,
    validate_arguments,
)
from mlclass.ex1 import computeCost
from mlclass.ex5.trainLinearReg import trainLinearReg


@validate_arguments(X="m, n + 1", y="m", Xval="m_val, n + 1", yval="m_val")
def average_learning_curve(
    X: Matrix,
    y: Vector,
    Xval: Matrix,
    yval: Vector,
    lambda_: NonNegative,
    *,
    draws: Size = 50,
    seed: Seed = 0,
) -> tuple[Array, Array]:
    """A learning curve averaged over random draws. Returns error_train and error_val, each (m,).

    Entry i - 1 trains with λ on i random examples, and measures the error on those and on i
    random validation examples (all of them, if there are fewer). Shapes are as in learningCurve.

    Octave trap: X(order, :) is X[order], with the order counted from 0.
    """
    m = len(y)
    orders, val_orders = random_orders(m, len(yval), draws, seed)
    error_train = np.zeros(m)
    error_val = np.zeros(m)

    for d in range(draws):
        for i in range(1, m + 1):
            train = orders[d, :i]
            val = val_orders[d, :i]
            theta = trainLinearReg(X[train], y[train], lambda_)
            error_train[i - 1] += computeCost(X[train], y[train], theta) / draws
            error_val[i - 1] += computeCost(Xval[val], yval[val], theta) / draws
    return error_train, error_val


def random_orders(m: int, m_val: int, draws: int, seed: Seed) -> list[Integers]:
    """For each draw, a row that shuffles the training set, and one for the validation set."""
    rng = np.random.default_rng(seed)
    return [rng.permuted(np.tile(np.arange(rows), (draws, 1)), axis=1) for rows in (m, m_val)]
