"""Exercise 6: support vector machines, and a spam filter."""

from mlclass.common.exports import export_module_functions
from mlclass.ex2 import plotData
from mlclass.ex6.dataset3Params import dataset3Params
from mlclass.ex6.emailFeatures import emailFeatures
from mlclass.ex6.gaussianKernel import gaussianKernel
from mlclass.ex6.getVocabList import getVocabList
from mlclass.ex6.linearKernel import linearKernel
from mlclass.ex6.porterStemmer import porterStemmer
from mlclass.ex6.processEmail import processEmail
from mlclass.ex6.readFile import readFile
from mlclass.ex6.svmPredict import svmPredict
from mlclass.ex6.svmTrain import svmTrain
from mlclass.ex6.visualizeBoundary import visualizeBoundary
from mlclass.ex6.visualizeBoundaryLinear import visualizeBoundaryLinear

__all__ = [
    "dataset3Params",
    "emailFeatures",
    "gaussianKernel",
    "getVocabList",
    "linearKernel",
    "plotData",
    "porterStemmer",
    "processEmail",
    "readFile",
    "svmPredict",
    "svmTrain",
    "visualizeBoundary",
    "visualizeBoundaryLinear",
]

export_module_functions(__name__)
