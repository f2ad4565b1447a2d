from pathlib import Path

import numpy as np

from mlclass.parity import assert_parity
# %%
Path("zeros_of.m").write_text("function r = zeros_of(p)\n  r = roots(p);\nend\n")


def in_any_order(actual, expected):
    return np.allclose(np.sort(actual), np.sort(expected))


assert_parity(np.roots, "zeros_of.m", [([1, -3, 2],)], agree=in_any_order)
