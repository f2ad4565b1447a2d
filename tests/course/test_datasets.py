"""Finding the data, and what the bundled sets teach."""

import numpy as np
import pytest
from scipy.io import savemat

from mlclass._course.driver_parity import run_in_python
from mlclass.common.datasets import load_dataset
from mlclass.common.lesson import Lesson


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    "relative_path",
    [
        "ex1data1.txt",
        "machine-learning-ex1/ex1/ex1data1.txt",
        "mlclass-ex1-005/mlclass-ex1/ex1data1.txt",
        "Week 2 (José)/EX1DATA1.TXT",
    ],
)
def test_a_file_is_found_in_any_layout(tmp_path, relative_path):
    write_file(tmp_path / relative_path, "1,2\n3,4\n")
    write_file(tmp_path / ".git" / "ex1data1.txt", "9,9\n")
    assert load_dataset("ex1data1.txt", tmp_path).tolist() == [[1, 2], [3, 4]]


def test_two_copies_must_hold_the_same_numbers(tmp_path):
    write_file(tmp_path / "a/ex1data1.txt", "1,2\n3,4\n")
    write_file(tmp_path / "b/ex1data1.txt", "1 2\r\n3 4\r\n")
    assert load_dataset("ex1data1.txt", tmp_path).shape == (2, 2)
    write_file(tmp_path / "b/ex1data1.txt", "3,4\n1,2\n")
    with pytest.raises(ValueError, match="differ: pass the directory of only one"):
        load_dataset("ex1data1.txt", tmp_path)


def test_missing_or_invalid_file_is_not_replaced_by_bundled_data(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no ex1data2\.txt anywhere under"):
        load_dataset("ex1data2.txt", tmp_path)
    write_file(tmp_path / "ex1data2.txt", "1,2\n3,4\n")
    with pytest.raises(ValueError, match="not a table of 3 columns"):
        load_dataset("ex1data2.txt", tmp_path)
    savemat(tmp_path / "ex3data1.mat", {"X": np.eye(2)})
    with pytest.raises(ValueError, match=r"ex3data1\.mat has no variable y"):
        load_dataset("ex4data1.mat", tmp_path)


def run_driver(name):
    return {result.key: result.value for result in run_in_python(Lesson(name)).results}


def test_the_synthetic_sets_teach_the_courses_lessons():
    houses, chips, dam = run_driver("ex1_multi"), run_driver("ex2_reg"), run_driver("ex5")
    assert houses["price_fast"] == pytest.approx(houses["price_normal"])
    assert houses["price_descent"] != pytest.approx(houses["price_normal"], rel=1e-3)
    assert chips["accuracy_0"] > chips["accuracy_1"] > 80 > 70 > chips["accuracy_100"]
    train, val = dam["curve_errors"].T
    assert 0 < val.argmin() < 9
    assert val[0] > 10 * train[0]  # degree 8 overfits without a penalty
    assert dam["line_errors"][-1].min() > 2 * val.min()  # and a line underfits
