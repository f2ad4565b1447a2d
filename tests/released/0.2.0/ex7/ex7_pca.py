"""Exercise 7: principal component analysis. Keep the directions in which the data varies most."""

import numpy as np
from mlclass.common.figures import new_axes
from mlclass.ex3.displayData import tiles
from mlclass.ex7 import (
    displayData,
    drawLine,
    featureNormalize,
    plotDataPoints,
    plot_side_by_side,
    runkMeans,
)
from mlclass.teaching.practice import Lesson, run_script

from kMeansInitCentroids import kMeansInitCentroids
from pca import pca
from projectData import projectData
from recoverData import recoverData


def main(lesson: Lesson) -> None:
    with lesson.step("Points to project"):
        X = lesson.load("ex7data1.mat")["X"]
        X_norm, mu, _ = featureNormalize(X)
        if lesson.draw:
            new_axes(aspect="equal").plot(X[:, 0], X[:, 1], "o", fillstyle="none")
            lesson.figure("data", "Two features that rise together")

    with lesson.step("The principal components"):
        U, S = pca(X_norm)
        U = U * np.where(U[0] > 0, -1, 1)  # either sign is right: take the course's
        variances = np.diag(S) if S.ndim == 2 else S  # NumPy's own svd gives it flat
        lesson.report("U1", "The first component", U[:, 0])
        lesson.report("variances", "The variance along each", variances)
        if lesson.draw:
            new_axes(aspect="equal").plot(X[:, 0], X[:, 1], "o", fillstyle="none")
            for k in range(2):
                drawLine(mu, mu + 1.5 * variances[k] * U[:, k], "k-", linewidth=2)
            lesson.figure("components", "The components, each 1.5 times its variance long")

    with lesson.step("Projecting"):
        Z = projectData(X_norm, U, 1)
        lesson.report("Z", "The first example, on one component", Z[0])

    with lesson.step("Recovering"):
        X_rec = recoverData(Z, U, 1)
        lesson.report("X_rec", "The first example, recovered", X_rec[0])
        if lesson.draw:
            axes = new_axes(aspect="equal")
            axes.plot(X_norm[:, 0], X_norm[:, 1], "o", fillstyle="none")
            axes.plot(X_rec[:, 0], X_rec[:, 1], "ro", fillstyle="none")
            for i in range(len(X)):
                drawLine(X_norm[i], X_rec[i], "k--", linewidth=0.7)
            lesson.figure("recovered", "One number for two", legend=["Normalised", "Recovered"])

    with lesson.step("Images in 100 numbers"):
        images = lesson.load("ex7faces.mat")["X"]
        images_norm, images_mu, images_sigma = featureNormalize(images)
        U_images, _ = pca(images_norm)
        Z_images = projectData(images_norm, U_images, 100)
        images_rec = recoverData(Z_images, U_images, 100)
        kept = 1 - np.sum((images_norm - images_rec) ** 2) / np.sum(images_norm**2)
        lesson.report("image_variances", "The first three variances", np.var(Z_images[:, :3], 0))
        lesson.report("kept", "Variance that 100 components keep (%)", 100 * kept)
        shown = np.random.permutation(len(images))[:100]
        if lesson.draw:
            displayData(images[shown])
            lesson.figure("images", "100 of the images")
            displayData(U_images[:, :36].T)
            lesson.figure("image_components", "The first 36 components")
            restored = images_rec[shown] * images_sigma + images_mu
            plot_side_by_side(tiles(images[shown]), tiles(restored), "Original")
            lesson.figure("images_recovered", "Recovered from 100 numbers each")

    with lesson.step("Colours in two dimensions"):
        pixels = lesson.load("bird_small.mat")["A"].reshape((-1, 3), order="F") / 255
        _, idx = runkMeans(pixels, kMeansInitCentroids(pixels, 16), 10)
        pixels_norm, _, _ = featureNormalize(pixels)
        U_pixels, _ = pca(pixels_norm)
        Z_pixels = projectData(pixels_norm, U_pixels, 2)
        lesson.report("colour_variances", "The variance along each", np.var(Z_pixels, 0))
        sel = np.random.permutation(len(pixels))[:1000]
        if lesson.draw:
            axes = new_axes(projection="3d", xlabel="Red", ylabel="Green", zlabel="Blue")
            axes.locator_params(nbins=5)
            plotDataPoints(pixels[sel], idx[sel], 16)
            lesson.figure("colours_3d", "1,000 pixels, by cluster")
            new_axes(xlabel="First component", ylabel="Second component")
            plotDataPoints(Z_pixels[sel], idx[sel], 16)
            lesson.figure("colours_2d", "The same pixels on two components")


if __name__ == "__main__":
    run_script("ex7_pca", main)
