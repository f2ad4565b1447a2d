"""Exercise 3: multi-class classification, and prediction with a neural network."""

from mlclass.common import fmincg
from mlclass.common.exports import export_module_functions
from mlclass.ex2 import sigmoid
from mlclass.ex3.displayData import displayData
from mlclass.ex3.lrCostFunction import lrCostFunction
from mlclass.ex3.oneVsAll import oneVsAll
from mlclass.ex3.plot_labelled_digits import plot_labelled_digits
from mlclass.ex3.predict import predict
from mlclass.ex3.predict_network import predict_network
from mlclass.ex3.predictOneVsAll import predictOneVsAll

__all__ = [
    "displayData",
    "fmincg",
    "lrCostFunction",
    "oneVsAll",
    "plot_labelled_digits",
    "predict",
    "predictOneVsAll",
    "predict_network",
    "sigmoid",
]

export_module_functions(__name__)
