import numpy as np

from mlclass.common.validation import Binary, Vector, validate_arguments


@validate_arguments(yval="m", pval="m")
def selectThreshold(yval: Binary, pval: Vector) -> tuple[float, float]:
    """The ε for which flagging p < ε best finds the anomalies, by F1 = 2 P R / (P + R).

    P is the precision and R the recall. yval is (m,), with 1 for an anomaly, and pval is (m,).
    Tries 1001 evenly spaced ε, from min(pval) to max(pval). Returns the lowest of the best, and
    its F1; or 0, 0 if F1 stays 0.

    Octave trap: a:step:b includes b, and np.arange does not. Use np.linspace(a, b, 1001).
    """
    bestEpsilon = 0.0
    bestF1 = 0.0
    anomalies = yval == 1
    for epsilon in np.linspace(np.min(pval), np.max(pval), 1001):
        # Flag, and count
        flagged = pval < epsilon
        tp = np.count_nonzero(flagged & anomalies)
        fp = np.count_nonzero(flagged & ~anomalies)
        fn = np.count_nonzero(~flagged & anomalies)
        if tp == 0:
            continue

        # Keep the first of the best
        precision = tp / (tp + fp)
        recall = tp / (tp + fn)
        F1 = 2 * precision * recall / (precision + recall)
        if F1 > bestF1:
            bestEpsilon = epsilon
            bestF1 = F1
    return bestEpsilon, bestF1
