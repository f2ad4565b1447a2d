"""Exercise 8: anomaly detection, and recommending movies by collaborative filtering."""

from mlclass.common import fmincg
from mlclass.common.exports import export_module_functions
from mlclass.ex4 import computeNumericalGradient
from mlclass.ex8.checkCostFunction import checkCostFunction
from mlclass.ex8.cofiCostFunc import cofiCostFunc
from mlclass.ex8.estimateGaussian import estimateGaussian
from mlclass.ex8.loadMovieList import loadMovieList
from mlclass.ex8.multivariateGaussian import multivariateGaussian
from mlclass.ex8.normalizeRatings import normalizeRatings
from mlclass.ex8.selectThreshold import selectThreshold
from mlclass.ex8.train_recommender import train_recommender
from mlclass.ex8.visualizeFit import visualizeFit

__all__ = [
    "checkCostFunction",
    "cofiCostFunc",
    "computeNumericalGradient",
    "estimateGaussian",
    "fmincg",
    "loadMovieList",
    "multivariateGaussian",
    "normalizeRatings",
    "selectThreshold",
    "train_recommender",
    "visualizeFit",
]

export_module_functions(__name__)
