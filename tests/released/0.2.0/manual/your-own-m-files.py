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
Path("factors.m").write_text("function [U, V] = factors(X)\n  [U, ~, V] = svd(X, 0);\nend\n")


def factors(X):
    U, _, Vt = np.linalg.svd(X, full_matrices=False)
    return -U, -Vt.T


assert_parity(factors, "factors.m", [(rng.normal(size=(5, 2)),)], up_to_sign=["U", "V"])
# %%
Path("zeros_of.m").write_text("function r = zeros_of(p)\n  r = roots(p);\nend\n")


def in_any_order(ours, theirs):
    return np.allclose(np.sort(ours), np.sort(theirs))


assert_parity(np.roots, "zeros_of.m", [([1, -3, 2],)], agree=in_any_order)
# %%
def test_sigma(octave):
    (reply,) = octave.run("standardise.m", [([1, 2, 3],)], nout=2)
    assert reply.error is None  # reply.printed has what it printed
    assert reply.outputs[1] == 1
