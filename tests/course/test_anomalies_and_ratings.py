"""Exercise 8: bad input, where we differ from the course, and sparse ratings against the body."""

import inspect

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from mlclass import ex8
from mlclass._course.driver_parity import run_in_python
from mlclass._course.ex8 import sample_movie_cost
from mlclass._course.samples import ProblemSize
from mlclass._course.spec import get_reference_path
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common import load_dataset
from mlclass.common.acceleration.rated_entries import SparseRatings, restrict_to_rated_entries
from mlclass.common.lesson import Lesson
from mlclass.parity import assert_parity

X = np.array([[1.0, 2], [3, 0], [5, 2]])
Y = np.array([[5.0, 0, 4], [0, 0, 0]])
R = Y > 0
SPARSE = sample_movie_cost(np.random.default_rng(0), ProblemSize(m=301, m_val=203, n=4))


@pytest.mark.parametrize(
    ("function", "args", "message"),
    [
        (ex8.selectThreshold, ([0, 2], [0.1, 0.2]), "yval holds 2, but must hold only 0 and 1"),
        (ex8.selectThreshold, ([0.1, 0.2], [0, 1]), "yval holds 0.1"),
        (ex8.selectThreshold, ([0, 1], [0.1]), "yval has 2 entries but pval has 1"),
        (ex8.normalizeRatings, (Y, R[:, :2]), "Y has 3 columns but R has 2 columns"),
        (ex8.normalizeRatings, (Y, R.T), "transposed"),
        (ex8.normalizeRatings, (R, Y), "R holds 5, .* are Y and R swapped"),
        (ex8.cofiCostFunc, (np.ones(5), Y, R[:1], 3, 2, 1, 0), "R has 1 row but num_movies is 2"),
        (ex8.cofiCostFunc, (np.ones(5), Y, R, 2, 3, 1, 0), "Y has 2 rows but num_movies is 3"),
        (ex8.cofiCostFunc, (np.ones(6), Y, R, 3, 2, 1, 0), "params has 6 entries, .* need 5"),
        (ex8.cofiCostFunc, (np.ones(5), Y, R, 3, 2, 1, -1), "lambda_ is -1"),
        (ex8.multivariateGaussian, (X, [0], [1]), "X has 2 columns but mu has 1 entry"),
        (ex8.multivariateGaussian, (X, [0, 0], [1, -1]), r"column 1 \(Octave's 2\) .* of -1"),
        (ex8.multivariateGaussian, (X, [0, 0], X), "a covariance matrix is square"),
        (ex8.multivariateGaussian, (X, [0, 0], [[1, 0.5], [0, 1]]), "not symmetric"),
        (ex8.multivariateGaussian, (X, [0, 0], [[1, 2], [2, 4]]), "not positive definite"),
        (ex8.visualizeFit, (X.T, [0, 0, 0], [1, 1, 1]), "X has 3 columns but must have 2"),
    ],
)
def test_invalid_argument_raises_descriptive_error(function, args, message):
    with pytest.raises(ValueError, match=message):
        function(*args)


@pytest.fixture
def run_in_octave(octave, tmp_path):
    """Run a line of Octave, written from a description of the course's function."""

    def run(line, **variables):
        file = tmp_path / "described.m"
        file.write_text(f"function out = described({', '.join(variables)})\n  {line}\nend\n")
        [reply] = octave.run(file, [tuple(variables.values())])
        return reply.error or reply.outputs[0].ravel()

    return run


BY_DETERMINANT = "out = (2 * pi) ^ (-numel(x) / 2) * det(S) ^ -0.5 * exp(-x' * pinv(S) * x / 2);"


@pytest.mark.parametrize(
    "variances", [np.full(200, 100.0), np.full(200, 0.01), np.array([1e9, 1e-9])]
)
def test_density_with_out_of_range_determinant_or_tiny_variance(run_in_octave, variances):
    x = np.sqrt(variances) * 0.3
    exact_density = np.prod(np.exp(-(0.3**2) / 2) / np.sqrt(2 * np.pi * variances))
    expected = run_in_octave(BY_DETERMINANT, x=x, S=np.diag(variances))
    assert expected != pytest.approx(exact_density, rel=0.01, abs=0)
    cases = [(x[None], 0 * x, Sigma2) for Sigma2 in (variances, np.diag(variances))]
    for case in cases:
        assert ex8.multivariateGaussian(*case) == pytest.approx(exact_density, rel=1e-11, abs=0)
    m_file = REFERENCE_DIRECTORY / "ex8/multivariateGaussian.m"
    assert_parity(ex8.multivariateGaussian, m_file, cases, rtol=1e-11)


@pytest.mark.parametrize("constant", [7, 0.1])  # a mean of 0.1s need not round to 0.1
def test_constant_feature_has_no_density(run_in_octave, constant):
    assert run_in_octave(BY_DETERMINANT, x=[1.0, 0], S=np.diag([1.0, 0])) == np.inf
    data = np.column_stack([X[:, 0], [constant] * 3])
    with pytest.raises(ValueError, match=r"column 1 .* never varies"):
        ex8.multivariateGaussian(data, *ex8.estimateGaussian(data))


def test_unrated_movie_has_zero_mean(run_in_octave):
    line = "out = zeros(2, 1); out(2) = mean(Y(2, find(Y(2, :))));"
    expected = run_in_octave(line, Y=Y)
    assert isinstance(expected, str) or np.isnan(expected[1])  # an error in Octave 7, NaN later
    Ynorm, Ymean = ex8.normalizeRatings(Y, R)
    assert (Ynorm.tolist(), Ymean.tolist()) == ([[0.5, 0, -0.5], [0, 0, 0]], [4.5, 0])
    assert_parity(
        ex8.normalizeRatings, REFERENCE_DIRECTORY / "ex8/normalizeRatings.m", [(Y, R)], nout=2
    )


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig"])
def test_titles_load_from_the_current_directory(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    assert len(ex8.loadMovieList()) == 1682
    (tmp_path / "movie_ids.txt").write_bytes("1 12 Moons\r\n2 Á la carte\r\n".encode(encoding))
    assert ex8.loadMovieList() == ["12 Moons", "Á la carte"]
    (tmp_path / "gap.txt").write_text("1 One\n3 Three\n")
    with pytest.raises(ValueError, match=r"gap\.txt, line 2: expected 2"):
        ex8.loadMovieList("gap.txt")


def test_a_title_keeps_a_first_letter_that_octave_would_trim(run_in_octave, tmp_path):
    line = "out = double(strtrim([' ', char(193), ' la carte']));"
    assert 193 not in run_in_octave(line)
    (tmp_path / "titles.txt").write_bytes(b"1 \xc1 la carte\n")
    assert ex8.loadMovieList(tmp_path / "titles.txt") == ["Á la carte"]
    line = f"addpath('{REFERENCE_DIRECTORY / 'common'}'); out = double(numbered_lines(file){{1}});"
    assert run_in_octave(line, file=str(tmp_path / "titles.txt"))[0] == 193


def test_blocked_density_matches_scipy():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(70_000, 3)) @ rng.normal(size=(3, 3))
    mu, Sigma2 = data.mean(axis=0), np.cov(data.T)
    expected = multivariate_normal(mu, Sigma2).pdf(data)
    np.testing.assert_allclose(ex8.multivariateGaussian(data, mu, Sigma2), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("yval", "pval"), [([0, 0], [0.1, 0.2]), ([0, 1], [0.1, 0.2]), ([1, 0], [0.3, 0.3])]
)
def test_no_threshold_finds_an_anomaly(yval, pval):
    assert ex8.selectThreshold(yval, pval) == (0, 0)


def test_f1_tie_selects_the_lower_threshold():
    assert ex8.selectThreshold([1, 0, 0, 1, 0], [0, 100, 200, 300, 1000]) == (1, 2 / 3)


@pytest.mark.parametrize("layouts", ["CC", "FF", "CF", "FC"])
def test_sparse_cost_matches_the_bare_body(layouts):
    params, ratings, rated, *rest = SPARSE
    ratings = np.array(ratings + 1, order=layouts[0])  # not 0 where R is
    rated = np.array(rated, order=layouts[1])
    for _ in range(2):
        J, grad = ex8.cofiCostFunc(params, ratings, rated, *rest)
        bare_J, bare_grad = inspect.unwrap(ex8.cofiCostFunc)(params, ratings, rated, *rest)
        assert J == pytest.approx(bare_J, rel=1e-13)
        np.testing.assert_allclose(grad, bare_grad, rtol=0, atol=1e-12)
        rated[0], rated[-1], ratings[1] = True, False, 2  # in place: nothing stale may be kept


def test_only_large_and_mostly_unrated_tables_are_made_sparse():
    recorded = restrict_to_rated_entries(lambda Y, R: type(Y))
    assert recorded(*SPARSE[1:3]) is SparseRatings
    assert recorded(SPARSE[1], ~SPARSE[2]) is recorded(Y, R) is np.ndarray


def test_sparse_training_matches_the_bare_body(monkeypatch):
    args = (*SPARSE[1:3], 4, 1.0)
    sparse = ex8.train_recommender(*args, max_iter=5)
    monkeypatch.setattr("mlclass.common.acceleration.rated_entries.MAX_DENSITY", 0)
    bare = ex8.train_recommender(*args, max_iter=5)
    for actual, expected in zip(sparse, bare, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def test_gradient_check_accepts_only_the_correct_gradient(capsys):
    def compute_unpenalised_gradient(*args):
        return ex8.cofiCostFunc(*args)[0], ex8.cofiCostFunc(*args[:-1], 0)[1]

    assert ex8.checkCostFunction(1.5, seed=0).difference < 1e-9
    assert len(capsys.readouterr().out.splitlines()) == 1 + 27 + 2
    assert ex8.checkCostFunction(0, cost=compute_unpenalised_gradient, quiet=True, seed=0)
    assert not ex8.checkCostFunction(1.5, cost=compute_unpenalised_gradient, quiet=True, seed=0)


def test_gradient_check_includes_rated_and_unrated_entries(octave, tmp_path):
    """Without both, a gradient that ignored the ratings, or R, would pass."""
    recorded = []

    def record_call(params, Y, R, *rest):
        recorded.append((Y, R))
        return ex8.cofiCostFunc(params, Y, R, *rest)

    ex8.checkCostFunction(cost=record_call, quiet=True, seed=0)
    rng = np.random.default_rng(0)
    R = rng.random((4, 5)) > 0.5
    np.testing.assert_allclose(recorded[0], [R * (rng.random((4, 3)) @ rng.random((5, 3)).T), R])

    stubs = {  # each draw is 0.4 and 0.6 in turn, and the cost reports what it is given
        "rand": "x = rand(m, n)\n x = reshape(0.5 + 0.1 * (-1) .^ (1:m * n), m, n);",
        "cofiCostFunc": "[J, g] = cofiCostFunc(t, Y, R, ~, ~, ~, lambda)\n"
        "J = 0; g = t; g(1:20) = Y + R + lambda;",
    }
    for name, code in stubs.items():
        (tmp_path / f"{name}.m").write_text(f"function {code}\nend")
    m_file = REFERENCE_DIRECTORY / "ex8/checkCostFunction.m"
    options = {"path": get_reference_path("ex8"), "first": tmp_path.glob("*.m")}
    [reply] = octave.run(m_file, [()], nout=3, **options)
    rand = lambda m, n: (0.5 - 0.1 * (-1) ** np.arange(m * n)).reshape(m, n, order="F")  # noqa: E731
    expected = (rand(4, 5) > 0.5) * (1 + rand(4, 3) @ rand(5, 3).T)
    np.testing.assert_allclose(reply.outputs[2].ravel()[:20], expected.ravel(order="F"))


def test_the_contours_are_where_the_density_has_those_values(pyplot):
    ex8.visualizeFit(X, [15, 17], [2, 3])
    [contours] = pyplot.gca().collections
    assert contours.levels.tolist() == [-20, -17, -14, -11, -8, -5, -2]
    p = ex8.multivariateGaussian(contours.get_paths()[4].vertices, [15, 17], [2, 3])
    np.testing.assert_allclose(p, 1e-8, rtol=0.05)


def test_the_bundled_ratings_recommend_what_the_new_user_likes():
    top_ten = run_in_python(Lesson("ex8_cofi")).results[-1]
    space = ("Starship", "The Moons", "Orbit", "Robots")
    assert sum(title.startswith(space) for title in top_ten.row_labels) >= 7
    assert top_ten.value.max() <= 5


def test_ex8_results_on_the_course_data(course_data):
    results = {r.key: r.value.ravel()[0] for r in run_in_python(Lesson("ex8", course_data)).results}
    assert (results["outliers"], results["outliers_11"]) == (6, 117)
    assert results["epsilon"] == pytest.approx(8.990853e-05, rel=1e-6)
    assert results["epsilon_11"] == pytest.approx(1.377229e-18, rel=1e-6, abs=0)
    assert load_dataset("movie_ids.txt", course_data)[1632].startswith("Á k")
