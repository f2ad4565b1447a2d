"""Each use that only an older library accepts runs, gives its old result, and is recorded."""

import numpy as np
import pytest
from PIL import Image

from mlclass._core.execution import old_libraries
from mlclass._core.execution.loader import Project, load_function

HEADER = """\
import math, numpy as np, pandas as pd, scipy.misc
from numpy import zeros
from numpy.lib.function_base import average
from sklearn.cross_validation import train_test_split
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
def assign(array, index, value=7):
    array[index] = value
    return array
"""
THREE_CLASSES = ".fit([[-2], [0], [2]], [0, 1, 2])"
SVM = "SVC(kernel='linear').fit([[0, 0], [1, 1]], [0, 1])"
TABLE = "pd.DataFrame({'a': [1, 2], 'b': [3, 4]})"
OUTDATED = {
    "np.arange(5)[5 / 2]": 2,
    "np.arange(5)[: 5 / 2]": [0, 1],
    "np.eye(3)[np.sqrt(4), 2]": 1,
    "assign(np.zeros(2), 2 / 2)": [0, 7],
    "assign(np.zeros(2), 1, pd.Series([3], ['a']))": [0, 3],
    "zeros((np.floor(1.5), 2))": [[0, 0]],
    "np.arange(4).reshape(4 / 2, 2)": [[0, 1], [2, 3]],
    "np.reshape([0.5, 1.5], (2.0, 1))": [[0.5], [1.5]],
    "np.linspace(0.5, 1.5, 3.0)": [0.5, 1, 1.5],
    "np.array([[1, 2], [3, 4]]).flatten(1)": [1, 3, 2, 4],
    "-1 * np.array([2], np.uint8)": [-2],
    "math.exp(np.zeros(1))": 1,
    "average([1, 3])": 2,
    "len(train_test_split([1, 2, 3, 4]))": 2,
    "pd.Series([1]).append(pd.Series([2]))": [1, 2],
    f"np.sum({TABLE})": [3, 7],
    f"{TABLE}.drop('a', 1)": [[3], [4]],
    "SVC(2, 'linear').kernel": "linear",
    f"{SVM}.predict([1, 1])": [1],
    "accuracy_score(np.matrix([[1], [0]]), [1, 1])": 0.5,
    "OneHotEncoder(sparse=False).sparse_output": False,
    f"LogisticRegression(solver='liblinear'){THREE_CLASSES}.predict([[-9], [9]])": [0, 2],
    f"LogisticRegression(multi_class='ovr'){THREE_CLASSES}.coef_.shape": [3, 1],
    "scipy.misc.imread('pixel.png')": [[[1, 2, 3]]],
    "open('titles.txt').read()": "é",
    "list({1: 2}.iteritems())": [[1, 2]],
}
CURRENT = {
    "{1.5: 3}[1.5]": 3,
    "pd.Series([7], [1.5])[1.5]": 7,
    "np.reshape([0.5, 1.5], (2, 1))": [[0.5], [1.5]],
    "[].append(1)": None,
    f"np.sum({TABLE}, axis=1)": [4, 6],
    f"{SVM}.predict([[1, 1]])": [1],
    "open('titles.txt', 'rb').read()": b"\xe9",
}
NEVER_VALID = {
    "np.arange(5)[np.array([1.0])]": IndexError,
    "np.arange(5)[np.nan]": IndexError,
    "[1, 2][2 / 2]": TypeError,
    "np.zeros(2, 3)": TypeError,
    f"{SVM}.predict([1, 1, 1])": ValueError,
    "np.zeros(2).append(1)": AttributeError,
}


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Return the value of an expression in a user's function, and the number of outdated uses."""
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (1, 1), (1, 2, 3)).save("pixel.png")
    (tmp_path / "titles.txt").write_bytes(b"\xe9")

    def evaluate_expression(expression):
        file = tmp_path / "work.py"
        file.write_text(f"{HEADER}def compute():\n    return {expression}")
        old_libraries.outdated_uses.clear()
        value = load_function(Project([file]).load_module(file), "compute")()
        return np.asarray(value).tolist(), len(old_libraries.outdated_uses)

    return evaluate_expression


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("expression", OUTDATED | CURRENT)
def test_only_an_outdated_use_is_recorded(evaluate, expression):
    assert evaluate(expression) == ((OUTDATED | CURRENT)[expression], int(expression in OUTDATED))


@pytest.mark.parametrize("expression", NEVER_VALID)
def test_what_no_version_accepted_still_raises(evaluate, expression):
    with pytest.raises(NEVER_VALID[expression]):
        evaluate(expression)
