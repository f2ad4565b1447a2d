"""Exercise 8: collaborative filtering. Learn from everyone's ratings what to recommend to you."""

import numpy as np
from mlclass.common import fmincg, unroll
from mlclass.common.figures import new_axes
from mlclass.ex8 import checkCostFunction, normalizeRatings
from mlclass.teaching.practice import Lesson, run_script

from cofiCostFunc import cofiCostFunc


def main(lesson: Lesson) -> None:
    with lesson.step("The ratings"):
        data = lesson.load("ex8_movies.mat")
        Y, R = data["Y"], data["R"] == 1
        lesson.report("mean_rating", "Movie 1's mean rating", np.mean(Y[0, R[0]]))
        if lesson.draw:
            axes = new_axes(xlabel="Users", ylabel="Movies")
            axes.figure.colorbar(axes.imshow(Y, aspect="auto", interpolation="nearest"))
            axes.grid(False)
            lesson.figure("ratings", "Stars given, or 0 for no rating")

    with lesson.step("The cost, for 5 movies, 4 users and 3 features"):
        given = lesson.load("ex8_movieParams.mat")
        params = unroll(given["X"][:5, :3], given["Theta"][:4, :3])
        J, _ = cofiCostFunc(params, Y[:5, :4], R[:5, :4], 4, 5, 3, 0)
        lesson.report("cost", "J with λ = 0", J)
        J, _ = cofiCostFunc(params, Y[:5, :4], R[:5, :4], 4, 5, 3, 1.5)
        lesson.report("cost_regularised", "J with λ = 1.5", J)

    with lesson.step("Checking the gradient"):
        found = checkCostFunction(0, cost=cofiCostFunc, quiet=True)
        lesson.report("gradient_check", "Relative difference, λ = 0", found.difference)
        found = checkCostFunction(1.5, cost=cofiCostFunc, quiet=True)
        lesson.report("gradient_check_regularised", "With λ = 1.5", found.difference)

    with lesson.step("A new user"):
        movieList = lesson.load("movie_ids.txt")
        mine = np.array([1, 7, 12, 54, 64, 66, 69, 98, 183, 226, 355]) - 1
        my_ratings = np.zeros(len(Y))
        my_ratings[mine] = [4, 3, 5, 4, 5, 3, 5, 2, 4, 5, 5]
        lesson.report("my_ratings", "Their ratings", my_ratings[mine], [movieList[i] for i in mine])

    with lesson.step("Training with fmincg, λ = 10"):
        Y_all = np.column_stack([my_ratings, Y])
        R_all = np.column_stack([my_ratings != 0, R])
        Ynorm, Ymean = normalizeRatings(Y_all, R_all)
        num_movies, num_users = Y_all.shape
        num_features = 10
        initial_params = np.random.randn((num_movies + num_users) * num_features)
        params, costs, _ = fmincg(
            lambda t: cofiCostFunc(t, Ynorm, R_all, num_users, num_movies, num_features, 10),
            initial_params,
            {"MaxIter": 100},
            progress=lesson.progress,
        )
        split = num_movies * num_features
        X = params[:split].reshape((num_movies, num_features), order="F")
        Theta = params[split:].reshape((num_users, num_features), order="F")
        lesson.report("trained_cost", "J after 100 searches", costs[-1:])

    with lesson.step("Recommending"):
        my_predictions = X @ Theta[0] + Ymean
        top = np.argsort(-my_predictions, kind="stable")[:10]
        titles = [movieList[i] for i in top]
        lesson.report("top_ten", "The ten highest predictions", my_predictions[top], titles)


if __name__ == "__main__":
    run_script("ex8_cofi", main)
