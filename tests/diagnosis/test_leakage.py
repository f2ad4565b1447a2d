"""A column derived from the target is named, and a strong genuine predictor is not suspected."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from mlclass.diagnosis import diagnose
from mlclass.diagnosis.dataset import prepare_dataset
from mlclass.diagnosis.leakage import detect_leakage
from mlclass.diagnosis.messages import ADVICE
from mlclass.diagnosis.sources import load_source

rng = np.random.default_rng(0)
A, B, NOISE, JITTER = rng.normal(size=(4, 300))
PRICE = np.exp(12 + (A + B + NOISE) / 4)
CHURN = A + NOISE > 1


def find_leakage(table):
    """Return the suspected columns of `table`, and its other dominant columns."""
    suspected, notes = detect_leakage(prepare_dataset(load_source(table), None, None, (), 0))
    return suspected, [note.values["column"] for note in notes]


@pytest.mark.parametrize(
    ("leak", "y"),
    [
        ((0.02 * PRICE).round(), PRICE),
        (np.log(PRICE), PRICE),
        (PRICE * (1 + JITTER / 100), PRICE),
        (np.where(JITTER > 1.5, np.nan, 0.02 * PRICE), PRICE),
        (3 * JITTER, JITTER),
        (np.where(CHURN, "closed", "open"), CHURN),
        (CHURN * np.exp(JITTER), CHURN),
        (CHURN ^ (JITTER > 2.4), CHURN),
        (CHURN + JITTER / 100, CHURN),
    ],
)
def test_derived_column_is_suspected(leak, y):
    assert find_leakage({"a": A, "b": B, "leak": leak, "y": y}) == (["leak"], [])


def test_every_derived_column_is_suspected():
    table = {"a": A, "b": B, "log": np.log(PRICE), "root": PRICE**0.5, "y": PRICE}
    assert find_leakage(table) == (["log", "root"], [])


@pytest.mark.parametrize(
    ("y", "dominant"),
    [(A + B, []), (A * B, []), (3 * A + NOISE / 100, ["a"]), (A + B / 50, ["a"]), (A > 0, ["a"])],
)
def test_low_noise_relation_is_not_suspected(y, dominant):
    assert find_leakage({"a": A, "b": B, "y": y}) == ([], dominant)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_public_dataset_is_not_suspected(name):
    assert find_leakage(getattr(datasets, f"load_{name}")(as_frame=True).frame)[0] == []


def test_verdict_names_the_column_until_it_is_ignored(get_values):
    table = pd.DataFrame({"a": A, "tax": (A + NOISE) / 50, "y": A + NOISE})
    result = diagnose(table)
    assert (result.verdict, result.leaking) == ("suspected-leakage", ["tax"])
    assert [code for code in result.codes if code in ADVICE] == ["remove-leakage"]
    assert get_values(result, "remove-leakage")["columns"] == ["tax"]
    assert diagnose(table, ignore="tax").verdict == "good-fit"
