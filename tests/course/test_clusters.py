"""Exercise 7: invalid input, the invariants of k-means and PCA, and their acceleration."""

import inspect
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlclass import ex7
from mlclass._course.driver_parity import run_in_python
from mlclass._course.ex7 import compute_distortion, normalise_signs
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common import load_dataset
from mlclass.common.acceleration.nearest_centroid import CentroidPrefilter
from mlclass.common.lesson import Lesson
from mlclass.parity import assert_parity

X = np.array([[1.0, 2], [3, 0], [5, 2]])
PIXELS = load_dataset("bird_small.mat")["A"].reshape(-1, 3) / 255
find_bare_nearest = inspect.unwrap(ex7.findClosestCentroids)


@pytest.mark.parametrize(
    ("function", "args", "message"),
    [
        (ex7.kMeansInitCentroids, (X, 4), "X has 3 rows, too few for K = 4 clusters"),
        (ex7.kMeansInitCentroids, (X, 0), "K is 0, but must be an integer, 1 or more"),
        (ex7.runkMeans, (X, np.ones((4, 2)), 1), "too few for K = 4"),
        (ex7.runkMeans, (X, X, 0), "max_iters is 0"),
        (ex7.computeCentroids, (X, [1, 1, 2], 4), "too few for K = 4"),
        (ex7.computeCentroids, (X, [0, 1, 1], 2), "idx holds 0, .* 1..2: labels start at 1"),
        (ex7.computeCentroids, (X, [1, 2, 3], 2), "idx holds 3"),
        (ex7.computeCentroids, (X, [1, 1.5, 2], 2), "idx holds 1.5"),
        (ex7.computeCentroids, (X, [1, 2], 2), "X has 3 rows but idx has 2 entries"),
        (ex7.findClosestCentroids, (X, X.T), "centroids has 3 columns: is .* transposed"),
        (ex7.findClosestCentroids, ([1, 2], [3, 4]), "centroids has shape .* must be a matrix"),
        (ex7.findClosestCentroids, (1e160 * X, X), "too large to square"),
        (ex7.findClosestCentroids, (X, 1e160 * X), "too large to square"),
        (ex7.pca, (1e160 * X,), "too large to square"),
        (ex7.projectData, (X, np.eye(2), 3), "K is 3, but U has only 2 columns"),
        (ex7.projectData, (X, np.eye(3), 1), "X has 2 columns but U has 3 rows"),
        (ex7.recoverData, (X, np.eye(3), 1), "Z has 2 columns but K is 1"),
        (ex7.plotDataPoints, (X[:, :1], [1, 1, 1], 1), "a scatter plot needs 2"),
    ],
)
def test_invalid_argument_raises_descriptive_error(function, args, message):
    with pytest.raises(ValueError, match=message):
        function(*args)


def test_empty_cluster_is_reinitialised_where_octave_gives_nan(octave, tmp_path):
    loop = "for k = 1:K, centroids(k, :) = mean(X(idx == k, :), 1); end"
    m_file = tmp_path / "usual.m"
    m_file.write_text(f"function centroids = usual(X, idx, K)\n  {loop}\nend\n")
    [reply] = octave.run(m_file, [(X, [1.0, 1, 3], 3)])
    assert np.isnan(reply.outputs[0][1]).all()
    np.testing.assert_allclose(ex7.computeCentroids(X, [1, 1, 3], 3), [[2, 1], [3, 4 / 3], [5, 2]])

    start = np.array([[0.0, 0], [6, 2], [99, 99]])
    assert sorted(ex7.runkMeans(X, start, 3)[1]) == [1, 2, 3]
    assert_parity(ex7.runkMeans, REFERENCE_DIRECTORY / "ex7/runkMeans.m", [(X, start, 3)], nout=2)


def test_no_iteration_increases_the_distortion():
    start = ex7.kMeansInitCentroids(PIXELS, 16, seed=1)
    errors = [compute_distortion(ex7.runkMeans(PIXELS, start, i), PIXELS) for i in range(1, 7)]
    assert errors == sorted(set(errors), reverse=True)


def test_initial_centroids_are_seeded_and_cover_every_example():
    draws = [ex7.kMeansInitCentroids(X, 1, seed=seed)[0, 0] for seed in [*range(20), 0]]
    assert draws[0] == draws[-1]
    assert set(draws) == {1, 3, 5}


@pytest.mark.parametrize(("m", "n"), [(40, 25), (40, 26), (5, 30)])
def test_components_are_orthogonal_and_reconstruct_the_covariance(m, n):
    data = np.random.default_rng(0).normal(size=(m, n))
    U, S = ex7.pca(data)
    np.testing.assert_allclose(U.T @ U, np.eye(n), atol=1e-13)
    np.testing.assert_allclose(U @ S @ U.T, data.T @ data / m, atol=1e-13)
    assert np.all(np.diff(np.diag(S)) <= 0)
    assert S.min() >= 0
    recovered = ex7.recoverData(ex7.projectData(data, U, min(m, n)), U, min(m, n))
    np.testing.assert_allclose(recovered, data, atol=1e-12)


@pytest.mark.octave
def test_component_signs_match_octave_for_few_features():
    rng = np.random.default_rng(0)
    cases = [(rng.normal(size=(60, n)),) for n in (2, 3, 11, 25)]
    assert_parity(ex7.pca, REFERENCE_DIRECTORY / "ex7/pca.m", cases, nout=2, rtol=1e-9)


@given(
    K=st.sampled_from([1, 2, 7, 255, 256, 300]),
    n=st.sampled_from([1, 2, 3, 40]),
    scale=st.sampled_from([1e-150, 1e-23, 1e-20, 1 / 255, 1, 3e18, 1e19, 1e30, 1e130]),
    offset=st.sampled_from([0, 1e3, 1e9]),
    noise=st.sampled_from([0, 1e-12, 1e-7, 1]),
    outlier=st.sampled_from([1, 1e9]),
)
def test_prefilter_matches_the_bare_body_including_ties(K, n, scale, offset, noise, outlier):
    rng = np.random.default_rng(K)
    points = rng.integers(0, 4, (300 + K, n)) + noise * rng.normal(size=(300 + K, n))
    points[-1] *= outlier
    centroids, data = np.split(scale * (points + offset), [K])
    shift = -np.frexp(scale)[1]  # exact, and keeps the bare body's squares from underflowing
    expected = find_bare_nearest(np.ldexp(data, shift), np.ldexp(centroids, shift))
    assert np.array_equal(ex7.findClosestCentroids(data, centroids), expected)


def test_prefilter_assigns_most_pixels_and_matches_the_bare_body():
    data, start = np.tile(PIXELS, (5, 1)), PIXELS[::1024]
    assert np.array_equal(ex7.findClosestCentroids(data, start), find_bare_nearest(data, start))
    body = mock.Mock(wraps=find_bare_nearest)
    CentroidPrefilter(PIXELS, start[0]).assign_rows(start, body)
    assert 0 < sum(len(call.args[0]) for call in body.call_args_list) < len(PIXELS) / 100
    actual, bare = ex7.runkMeans(PIXELS, start, 2), inspect.unwrap(ex7.runkMeans)(PIXELS, start, 2)
    assert all(map(np.array_equal, actual, bare, strict=False))


@pytest.mark.parametrize(("n", "K"), [(3, 5), (20, 255), (1, 256)])
def test_cluster_sums_match_the_bare_body(n, K):
    rng = np.random.default_rng(0)
    data, idx = rng.random((2500, n)), rng.choice([1.0, 2, 4, K], 2500)  # 3 is empty
    bare = inspect.unwrap(ex7.computeCentroids)(data, idx, K)
    np.testing.assert_allclose(ex7.computeCentroids(data, idx, K), bare, rtol=1e-13)


def test_symmetric_svd_matches_the_bare_body():
    data = np.random.default_rng(0).normal(size=(90, 30))
    for actual, bare in zip(ex7.pca(data), inspect.unwrap(ex7.pca)(data), strict=True):
        assert type(actual) is np.ndarray
        np.testing.assert_allclose(normalise_signs(actual), normalise_signs(bare), atol=1e-11)


def test_progress_shows_the_clusters_and_each_move(pyplot):
    start = np.array([[0.0, 0], [4, 0]])
    ex7.runkMeans(X, start, 1, True)
    axes = pyplot.gca()
    [points], (crosses, *moves) = axes.collections, axes.lines
    assert (points.get_offsets().tolist(), points.get_array().tolist()) == (X.tolist(), [1, 2, 2])
    assert crosses.get_xydata().tolist() == [[1, 2], [4, 1]]
    assert [move.get_xydata().tolist() for move in moves] == [[[0, 0], [1, 2]], [[4, 0], [4, 1]]]
    assert axes.get_title() == "Round 1"


def test_centroids_on_the_course_data_match_octave(course_data):
    results = {r.key: r.value for r in run_in_python(Lesson("ex7", course_data)).results}
    expected = [[1.953995, 5.025570], [3.043671, 1.015410], [6.033667, 3.000525]]
    np.testing.assert_allclose(results["centroids_10"], expected, atol=5e-7, rtol=0)


def test_only_the_faces_file_is_optional_and_its_absence_is_reported(tmp_path):
    lines = []
    assert Lesson("ex7_pca", tmp_path, say=lines.append).load("ex7faces.mat")["X"].shape[1] == 400
    assert "as there is no ex7faces.mat under" in lines[0]
    with pytest.raises(FileNotFoundError, match="bird_small"):
        load_dataset("bird_small.mat", tmp_path)
