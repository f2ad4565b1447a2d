"""Exercise 8: anomaly detection. Flag the servers whose readings are improbable."""

import numpy as np
from mlclass.common.figures import new_axes
from mlclass.ex8 import multivariateGaussian, visualizeFit
from mlclass.teaching.practice import Lesson, run_script

from estimateGaussian import estimateGaussian
from selectThreshold import selectThreshold


def main(lesson: Lesson) -> None:
    with lesson.step("The servers"):
        data = lesson.load("ex8data1.mat")
        X, Xval, yval = data["X"], data["Xval"], data["yval"].ravel().astype(int)
        labels = {"xlabel": "Latency (ms)", "ylabel": "Throughput (mb/s)"}
        if lesson.draw:
            new_axes(xlim=(0, 30), ylim=(0, 30)).plot(X[:, 0], X[:, 1], "x")
            lesson.figure("data", "Two readings from each server", **labels)

    with lesson.step("Fitting a Gaussian"):
        mu, sigma2 = estimateGaussian(X)
        lesson.report("mu", "μ", mu)
        lesson.report("sigma2", "σ²", sigma2)
        if lesson.draw:
            new_axes(xlim=(0, 30), ylim=(0, 30))
            visualizeFit(X, mu, sigma2)
            lesson.figure("fit", "Contours of the density", **labels)

    with lesson.step("Choosing the threshold"):
        p = multivariateGaussian(X, mu, sigma2)
        pval = multivariateGaussian(Xval, mu, sigma2)
        epsilon, F1 = selectThreshold(yval, pval)
        outliers = p < epsilon
        lesson.report("epsilon", "ε", epsilon)
        lesson.report("F1", "F1 on the validation set", F1)
        lesson.report("outliers", "Outliers", np.sum(outliers))
        if lesson.draw:
            axes = new_axes(xlim=(0, 30), ylim=(0, 30))
            visualizeFit(X, mu, sigma2)
            axes.plot(X[outliers, 0], X[outliers, 1], "ro", fillstyle="none", markersize=12)
            lesson.figure("outliers", "Circled: the servers with p < ε", **labels)

    with lesson.step("Eleven readings from each server"):
        data2 = lesson.load("ex8data2.mat")
        mu_11, sigma2_11 = estimateGaussian(data2["X"])
        p = multivariateGaussian(data2["X"], mu_11, sigma2_11)
        pval = multivariateGaussian(data2["Xval"], mu_11, sigma2_11)
        epsilon, F1 = selectThreshold(data2["yval"].ravel().astype(int), pval)
        lesson.report("epsilon_11", "ε", epsilon)
        lesson.report("F1_11", "F1 on the validation set", F1)
        lesson.report("outliers_11", "Outliers", np.sum(p < epsilon))


if __name__ == "__main__":
    run_script("ex8", main)
