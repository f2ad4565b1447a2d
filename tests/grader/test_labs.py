"""What the 2022 labs and ex6's imports need beyond the verdicts in submissions/."""

from pathlib import Path

import pytest

from mlclass._core.execution.loader import Project, load_function
from mlclass.grader import grade
from mlclass.grader.discovery import imports

HEADER = "import numpy as np\n### START CODE HERE ###\n### END CODE HERE ###\n"
LABS = {
    "C1_W2_Linear_Regression.ipynb": """
def compute_gradient(x, y, w, b):
    residuals = w * x + b - y
    return np.mean(residuals * x), np.mean(residuals)
""",
    "C3_W1_KMeans_Assignment.ipynb": """
def compute_centroids(X, idx, K):
    return np.array([X[idx == k].mean(axis=0) for k in range(K)])
""",
    "C1_W3_Logistic_Regression.ipynb": """
def compute_cost_reg(X, y, w, b, lambda_):
    f = 1 / (1 + np.exp(-X @ w - b))
    loss = -y * np.log(f) - (1 - y) * np.log(1 - f)
    return np.mean(loss) + lambda_ / (2 * len(y)) * (w @ w + b * b)
""",
}
STEMMERS = """import nltk
from nltk.stem.porter import PorterStemmer
from nltk.stem import SnowballStemmer
def stem_all(word):
    stemmers = PorterStemmer(), nltk.stem.porter.PorterStemmer(), SnowballStemmer("english")
    return [stemmer.stem(word) for stemmer in stemmers]
def split(text):
    return nltk.word_tokenize(text)
"""


def test_lab_is_graded_and_explained_in_its_own_terms(write_files):
    files = {name: HEADER + code for name, code in LABS.items()}
    report = grade(write_files(files), strict=True, scripts=False)
    rows = {row.name: row for row in report.functions}
    assert [rows[name].verdict for name in rows if name != "compute_cost_reg"] == ["right"] * 2
    penalised = rows["compute_cost_reg"]
    assert penalised.mistakes == ["bias_penalised"]
    assert "theta" not in penalised.cause + penalised.hint


def test_stemmers_are_replaced_only_if_nltk_is_missing(write_files, monkeypatch):
    file = write_files({"spam.py": STEMMERS}) / "spam.py"
    monkeypatch.setattr(imports, "find_spec", lambda name: None)
    module = Project([file], redirect_import=imports.redirect_import).load_module(file)
    assert load_function(module, "stem_all")("days") == ["dai"] * 3
    with pytest.raises(ModuleNotFoundError, match="nltk"):
        load_function(module, "split")("free offer")

    monkeypatch.setattr(imports, "find_spec", lambda name: object())
    assert imports.redirect_import(Path(file), "nltk.stem", 0) is None


def test_word_indices_are_passed_in_the_container_that_the_script_uses(write_files):
    script = """import numpy as np
def emailFeatures(word_indices):
    return np.array([np.any(word_indices == i) for i in range(1899)], float)
print(emailFeatures([5, 7]).sum())
"""
    (row,) = grade(write_files({"ex6_spam.py": script})).functions
    assert row.verdict == "wrong"
