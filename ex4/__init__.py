"""Exercise 4: training a neural network by backpropagation."""

from mlclass.common import fmincg
from mlclass.common.exports import export_module_functions
from mlclass.ex2 import sigmoid
from mlclass.ex3 import displayData, predict, predict_network
from mlclass.ex4.check_gradient import GradientCheck, check_gradient
from mlclass.ex4.checkNNGradients import checkNNGradients
from mlclass.ex4.computeNumericalGradient import computeNumericalGradient
from mlclass.ex4.debugInitializeWeights import debugInitializeWeights
from mlclass.ex4.nnCostFunction import nnCostFunction
from mlclass.ex4.randInitializeWeights import randInitializeWeights
from mlclass.ex4.sigmoidGradient import sigmoidGradient
from mlclass.ex4.train_network import train_network

__all__ = [
    "GradientCheck",
    "checkNNGradients",
    "check_gradient",
    "computeNumericalGradient",
    "debugInitializeWeights",
    "displayData",
    "fmincg",
    "nnCostFunction",
    "predict",
    "predict_network",
    "randInitializeWeights",
    "sigmoid",
    "sigmoidGradient",
    "train_network",
]

export_module_functions(__name__)
