"""What happens at import: deferred packages, and disabled acceleration."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from mlclass.common import load_dataset
from mlclass.ex6 import processEmail

load_dataset("ex1data1.txt"), load_dataset("ex5data1.mat"), processEmail("Stemming words")
print(*{"bs4", "nltk", "numpy.f2py.crackfortran", "pytest", "unittest"} & set(sys.modules))
from numpy.testing import assert_equal
print(assert_equal is np.testing.assert_equal, np.f2py.get_include.__name__)
"""


def test_unused_packages_are_deferred_and_still_work():
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert output.splitlines() == ["", "True get_include"]


PLAIN_SCRIPT = """
from mlclass.common.acceleration import batched_smo, plain
plain.disable_acceleration()
batched_smo.count_grid_errors = None
from mlclass.ex6 import dataset3Params
print(dataset3Params([[0], [1]], [0, 1], [[0]], [0]))
"""


def test_disabling_acceleration_before_the_import_runs_the_body():
    output = subprocess.check_output([sys.executable, "-c", PLAIN_SCRIPT], text=True)
    assert output == "(0.01, 0.01)\n"
