"""Exercise 1: linear regression."""

from mlclass.common.exports import export_module_functions
from mlclass.ex1.computeCost import computeCost, computeCostMulti
from mlclass.ex1.featureNormalize import featureNormalize
from mlclass.ex1.gradientDescent import gradientDescent, gradientDescentMulti
from mlclass.ex1.learning_rate_sweep import learning_rate_sweep
from mlclass.ex1.normalEqn import normalEqn
from mlclass.ex1.plotData import plotData
from mlclass.ex1.plots import (
    plot_cost_contours,
    plot_cost_surface,
    plot_descent,
    plot_learning_rates,
)
from mlclass.ex1.power_features import power_features
from mlclass.ex1.warmUpExercise import warmUpExercise

__all__ = [
    "computeCost",
    "computeCostMulti",
    "featureNormalize",
    "gradientDescent",
    "gradientDescentMulti",
    "learning_rate_sweep",
    "normalEqn",
    "plotData",
    "plot_cost_contours",
    "plot_cost_surface",
    "plot_descent",
    "plot_learning_rates",
    "power_features",
    "warmUpExercise",
]

export_module_functions(__name__)
