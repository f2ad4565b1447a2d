"""Exercise 5: regularised linear regression, and bias against variance."""

from mlclass.common import fmincg
from mlclass.common.exports import export_module_functions
from mlclass.ex1 import featureNormalize
from mlclass.ex5.average_learning_curve import average_learning_curve
from mlclass.ex5.bias_or_variance import bias_or_variance
from mlclass.ex5.classifier_learning_curve import classifier_learning_curve
from mlclass.ex5.learningCurve import learningCurve
from mlclass.ex5.linearRegCostFunction import linearRegCostFunction
from mlclass.ex5.plotFit import plotFit
from mlclass.ex5.plots import plot_learning_curve, plot_validation_curve, plot_worst_digits
from mlclass.ex5.polyFeatures import polyFeatures
from mlclass.ex5.polynomial_terms import polynomial_terms
from mlclass.ex5.select_model import select_model
from mlclass.ex5.split_data import split_data
from mlclass.ex5.trainLinearReg import trainLinearReg
from mlclass.ex5.validationCurve import validationCurve
from mlclass.ex5.worst_examples import worst_examples

__all__ = [
    "average_learning_curve",
    "bias_or_variance",
    "classifier_learning_curve",
    "featureNormalize",
    "fmincg",
    "learningCurve",
    "linearRegCostFunction",
    "plotFit",
    "plot_learning_curve",
    "plot_validation_curve",
    "plot_worst_digits",
    "polyFeatures",
    "polynomial_terms",
    "select_model",
    "split_data",
    "trainLinearReg",
    "validationCurve",
    "worst_examples",
]

export_module_functions(__name__)
