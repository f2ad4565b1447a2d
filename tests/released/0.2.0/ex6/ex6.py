"""Exercise 6: support vector machines. Separate two classes by a line, and then by a curve."""

import numpy as np
from mlclass.ex6 import (
    linearKernel,
    plotData,
    svmPredict,
    svmTrain,
    visualizeBoundary,
    visualizeBoundaryLinear,
)
from mlclass.teaching.practice import Lesson, run_script

from dataset3Params import dataset3Params
from gaussianKernel import gaussianKernel


def main(lesson: Lesson) -> None:
    with lesson.step("The data"):
        data = lesson.load("ex6data1.mat")
        X, y = data["X"], data["y"].ravel()
        labels = {"xlabel": "x₁", "ylabel": "x₂", "legend": ["y = 1", "y = 0"]}
        if lesson.draw:
            plotData(X, y)
            lesson.figure("data1", "Data set 1", **labels)

    with lesson.step("The widest margin"):
        for C in 1.0, 100.0:
            model = svmTrain(X, y, C, linearKernel, 1e-9)
            accuracy = 100 * np.mean(svmPredict(model, X) == y)
            lesson.report(f"line_{C:g}", f"b and w with C = {C:g}", np.append(model.b, model.w))
            lesson.report(f"accuracy_{C:g}", "Its training accuracy (%)", accuracy)
            if lesson.draw:
                visualizeBoundaryLinear(X, y, model)
                lesson.figure(f"line_{C:g}", f"Linear kernel, C = {C:g}", **labels)

    with lesson.step("The Gaussian kernel"):
        x1 = np.array([1.0, 2, 1])
        x2 = np.array([0.0, 4, -1])
        sim = gaussianKernel(x1, x2, 2)
        lesson.report("kernel", "Of (1, 2, 1) and (0, 4, -1), with σ = 2", sim)

    with lesson.step("A curved boundary"):
        data = lesson.load("ex6data2.mat")
        X, y = data["X"], data["y"].ravel()
        if lesson.draw:
            plotData(X, y)
            lesson.figure("data2", "Data set 2", **labels)
        model = svmTrain(X, y, 1, lambda x1, x2: gaussianKernel(x1, x2, 0.1))
        accuracy = 100 * np.mean(svmPredict(model, X) == y)
        lesson.report("accuracy_curve", "Training accuracy with C = 1, σ = 0.1 (%)", accuracy)
        if lesson.draw:
            visualizeBoundary(X, y, model)
            lesson.figure("curve", "Gaussian kernel, C = 1, σ = 0.1", **labels)

    with lesson.step("Choosing C and σ"):
        data = lesson.load("ex6data3.mat")
        X, y = data["X"], data["y"].ravel()
        Xval, yval = data["Xval"], data["yval"].ravel()
        if lesson.draw:
            plotData(X, y)
            lesson.figure("data3", "Data set 3", **labels)
        C, sigma = dataset3Params(X, y, Xval, yval)
        model = svmTrain(X, y, C, lambda x1, x2: gaussianKernel(x1, x2, sigma))
        accuracy = 100 * np.mean(svmPredict(model, Xval) == yval)
        lesson.report("chosen", "C and σ", [C, sigma])
        lesson.report("accuracy_chosen", "Their validation accuracy (%)", accuracy)
        if lesson.draw:
            visualizeBoundary(X, y, model)
            lesson.figure("chosen", f"Gaussian kernel, C = {C:g}, σ = {sigma:g}", **labels)


if __name__ == "__main__":
    run_script("ex6", main)
