import numpy as np


def selectThreshold(yval, pval):
    """The ε for which flagging p < ε best finds the anomalies, by F1 = 2 P R / (P + R).

    P is the precision and R the recall. yval is (m,), with 1 for an anomaly, and pval is (m,).
    Tries 1001 evenly spaced ε, from min(pval) to max(pval). Returns the lowest of the best, and
    its F1; or 0, 0 if F1 stays 0.

    Octave trap: a:step:b includes b, and np.arange does not. Use np.linspace(a, b, 1001).
    """
    # Replace the next line with your code, ending in: return bestEpsilon, bestF1
    raise NotImplementedError("selectThreshold")
