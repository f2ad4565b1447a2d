"""Exercise 7: k-means clustering, and principal component analysis."""

from mlclass.common.exports import export_module_functions
from mlclass.ex1 import featureNormalize
from mlclass.ex3 import displayData
from mlclass.ex7.computeCentroids import computeCentroids
from mlclass.ex7.drawLine import drawLine
from mlclass.ex7.findClosestCentroids import findClosestCentroids
from mlclass.ex7.kMeansInitCentroids import kMeansInitCentroids
from mlclass.ex7.pca import pca
from mlclass.ex7.plot_side_by_side import plot_side_by_side
from mlclass.ex7.plotDataPoints import plotDataPoints
from mlclass.ex7.plotProgresskMeans import plotProgresskMeans
from mlclass.ex7.projectData import projectData
from mlclass.ex7.recoverData import recoverData
from mlclass.ex7.runkMeans import runkMeans

__all__ = [
    "computeCentroids",
    "displayData",
    "drawLine",
    "featureNormalize",
    "findClosestCentroids",
    "kMeansInitCentroids",
    "pca",
    "plotDataPoints",
    "plotProgresskMeans",
    "plot_side_by_side",
    "projectData",
    "recoverData",
    "runkMeans",
]

export_module_functions(__name__)
