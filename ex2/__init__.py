"""Exercise 2: logistic regression."""

from mlclass.common.exports import export_module_functions
from mlclass.ex2.costFunction import costFunction
from mlclass.ex2.costFunctionReg import costFunctionReg
from mlclass.ex2.logistic_descent import logistic_descent
from mlclass.ex2.mapFeature import mapFeature
from mlclass.ex2.plot_convergence import plot_convergence
from mlclass.ex2.plotData import plotData
from mlclass.ex2.plotDecisionBoundary import plotDecisionBoundary
from mlclass.ex2.predict import predict
from mlclass.ex2.sigmoid import sigmoid
from mlclass.ex2.train_logistic import train_logistic

__all__ = [
    "costFunction",
    "costFunctionReg",
    "logistic_descent",
    "mapFeature",
    "plotData",
    "plotDecisionBoundary",
    "plot_convergence",
    "predict",
    "sigmoid",
    "train_logistic",
]

export_module_functions(__name__)
