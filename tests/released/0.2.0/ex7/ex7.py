"""Exercise 7: k-means. Find clusters of points, then paint a picture in 16 colours."""

import numpy as np
from mlclass.common.figures import new_axes
from mlclass.ex7 import plot_side_by_side, runkMeans
from mlclass.teaching.practice import Lesson, run_script

from computeCentroids import computeCentroids
from findClosestCentroids import findClosestCentroids
from kMeansInitCentroids import kMeansInitCentroids


def main(lesson: Lesson) -> None:
    with lesson.step("Points to cluster"):
        X = lesson.load("ex7data2.mat")["X"]
        K = 3
        initial_centroids = np.array([[3.0, 3], [6, 2], [8, 5]])
        if lesson.draw:
            axes = new_axes(aspect="equal")
            axes.plot(X[:, 0], X[:, 1], ".")
            axes.plot(initial_centroids[:, 0], initial_centroids[:, 1], "kx", markersize=10)
            lesson.figure("data", "Points with no labels", legend=["Examples", "First centroids"])

    with lesson.step("Finding the closest centroids"):
        idx = findClosestCentroids(X, initial_centroids)
        lesson.report("idx", "For the first three examples", idx[:3])

    with lesson.step("Moving the centroids"):
        centroids = computeCentroids(X, idx, K)
        lesson.report("centroids_1", "After one round", centroids)

    with lesson.step("Ten rounds of k-means"):
        if lesson.draw:
            new_axes(aspect="equal")
        centroids, _ = runkMeans(
            X,
            initial_centroids,
            10,
            lesson.draw,
            findClosestCentroids=findClosestCentroids,
            computeCentroids=computeCentroids,
        )
        lesson.report("centroids_10", "After ten rounds", centroids)
        if lesson.draw:
            lesson.figure("rounds", "The centroids' paths over ten rounds")

    with lesson.step("A picture in 16 colours"):
        A = lesson.load("bird_small.mat")["A"] / 255
        pixels = A.reshape((-1, 3), order="F")
        initial_colours = kMeansInitCentroids(pixels, 16)
        colours, _ = runkMeans(pixels, initial_colours, 10)
        nearest = findClosestCentroids(pixels, colours)
        X_recovered = colours[np.ravel(nearest) - 1]
        distortion = np.mean(np.sum((pixels - X_recovered) ** 2, axis=1))
        lesson.report("distortion", "Mean squared error of a pixel", distortion)
        if lesson.draw:
            plot_side_by_side(A, X_recovered.reshape(A.shape, order="F"), "Original")
            lesson.figure("picture", "In 16 colours")


if __name__ == "__main__":
    run_script("ex7", main)
