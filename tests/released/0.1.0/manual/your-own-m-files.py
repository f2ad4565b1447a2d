# %%
from pathlib import Path

import numpy as np

from mlclass.parity import assert_parity

Path("standardise.m").write_text("""
function [Z, sigma] = standardise(X)
  sigma = std(X);
  Z = (X - mean(X)) ./ sigma;
end
""")


def standardise(X):
    sigma = X.std(axis=0, ddof=1)
    return (X - X.mean(axis=0)) / sigma, sigma


rng = np.random.default_rng(0)
assert_parity(standardise, "standardise.m", [(rng.normal(size=(m, 2)),) for m in range(3, 50)])
# %%
def test_sigma(octave):
    (reply,) = octave.run("standardise.m", [([1, 2, 3],)], nout=2)
    assert reply.error is None  # reply.printed has what it printed
    assert reply.outputs[1] == 1
