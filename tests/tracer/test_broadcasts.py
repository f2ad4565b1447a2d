"""A column that meets a 1-D array is detected from the source and the variables' shapes."""

import numpy as np
import pytest

from mlclass._core.tracer.broadcasts import find_square_broadcast

VARIABLES = {"p": np.ones(3), "y": np.ones(3), "column": np.ones((3, 1)), "m": 3}


@pytest.mark.parametrize(
    "column",
    ["y.reshape(-1, 1)", "y.reshape((m, 1))", "y[:, None]", "y[:, np.newaxis]", "2 * column"],
)
def test_column_against_1d_array_is_detected(column):
    assert find_square_broadcast(f"wrong = p != {column}", VARIABLES) == (column, "p")
    assert find_square_broadcast(f"wrong = column != {column}", VARIABLES) is None


def test_flattened_column_is_1d():
    assert find_square_broadcast("p - column.ravel()", VARIABLES) is None
    assert find_square_broadcast("column - y.flatten()", VARIABLES) == ("column", "y.flatten()")
