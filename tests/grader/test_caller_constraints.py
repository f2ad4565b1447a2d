"""A function that is right under some convention is wrong if its callers use another."""

import pytest

from mlclass.grader import grade
from mlclass.teaching.starter import write_starter

SPAM = """import numpy as np
def processEmail(text, vocabulary):
    from stemmer_that_is_not_installed import stem
    return [vocabulary[stem(word)] for word in text.split() if stem(word) in vocabulary]
def emailFeatures(word_indices):
    x = np.zeros(1899)
    x[word_indices] = 1
    return x
vocabulary = dict(zip(["aa", "ab"], range({base}, 3)))
emailFeatures({argument})
"""
CLUSTERS = """import numpy as np
def findClosestCentroids(X, centroids):
    dx, dy = (X[:, None, k] - centroids[:, k] for k in (0, 1))
    return np.argmin(dx**2 + dy**2, axis=1)
"""
COLUMN_COST = """def computeCostMulti(X, y, theta):
    errors = X @ theta - y
    return (errors.T @ errors)[0, 0] / (2 * len(y))
"""


def get_finding(report, name):
    return next(finding for finding in report.functions if finding.name == name)


@pytest.mark.parametrize(
    ("base", "argument", "expected"),
    [
        (1, 'processEmail("aa", vocabulary)', ("wrong", "index-mismatch", 7)),
        (0, 'processEmail("aa", vocabulary)', ("right", None, None)),
        (1, 'np.array(processEmail("aa", vocabulary)) - 1', ("right", None, None)),
    ],
)
def test_recorded_vocabulary_sets_index_base(write_files, base, argument, expected):
    report = grade(write_files({"spam.py": SPAM.format(base=base, argument=argument)}))
    finding = get_finding(report, "emailFeatures")
    assert (finding.verdict, finding.code, finding.at and finding.at["line"]) == expected


@pytest.mark.parametrize(("widths", "expected"), [([], "wrong"), ([2], "right"), ([2, 3], "wrong")])
def test_distance_over_two_features_needs_calls_with_only_two(write_files, widths, expected):
    calls = (f"findClosestCentroids(np.random.rand(9, {n}), np.eye(4, {n}))\n" for n in widths)
    report = grade(write_files({"clusters.py": CLUSTERS + "".join(calls)}))
    assert get_finding(report, "findClosestCentroids").verdict == expected


def test_starter_stub_that_no_driver_calls_needs_course_shapes(tmp_path):
    (file := tmp_path / "computeCostMulti.py").write_text(COLUMN_COST)
    assert get_finding(grade(file), "computeCostMulti").verdict == "right"
    write_starter("ex1", tmp_path / "starter")
    (file := tmp_path / "starter" / "computeCostMulti.py").write_text(COLUMN_COST)
    assert get_finding(grade(file), "computeCostMulti").code == "signature-mismatch"


def test_prediction_of_zero_for_the_last_label_is_reported(write_files):
    source = """import numpy as np
y = np.arange(50) % 10 + 1  # the labels of ex3data1.mat
p = y % 10
accuracy = np.mean(p == y)
"""
    [script] = grade(write_files({"digits.py": source})).scripts
    assert (script.code, script.at["line"]) == ("predictions-zero-for-last", 4)


def test_known_mistake_names_the_line_of_its_operation(write_files):
    source = """import numpy as np
def kMeansInitCentroids(X, K):
    rows = [np.random.randint(len(X)) for _ in range(K)]
    centroids = X[rows]
    return centroids
"""
    finding = get_finding(grade(write_files({"init.py": source})), "kMeansInitCentroids")
    assert (finding.code, finding.at["line"]) == ("with-replacement", 3)


def test_slider_function_is_not_listed(write_files):
    source = "def plot_path(alpha):\n    pass\ndef plot_data(X):\n    pass\n"
    directory = write_files({"ex1.ipynb": f"{source}create_slider(plot_path, 'alpha', [1])"})
    assert [finding.name for finding in grade(directory, scripts=False).unplaced] == ["plot_data"]
