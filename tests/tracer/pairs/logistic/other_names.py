import numpy as np
import pandas as pd
from scipy.optimize import fmin_tnc


def logistic(a):
    return 1 / (1 + np.exp(-a))


def loss(w, A, b, reg):
    out = logistic(A * np.matrix(w).T)
    total = np.multiply(b, np.log(out)) + np.multiply(1 - b, np.log(1 - out))
    return -total.sum() / len(A) + reg / (2 * len(A)) * np.sum(w[1:] ** 2)


def slope(w, A, b, reg):
    miss = logistic(A * np.matrix(w).T) - b
    found = np.zeros(len(w))
    for k in range(len(w)):
        found[k] = np.multiply(miss, A[:, k]).sum() / len(A) + (k > 0) * reg / len(A) * w[k]
    return found


def main():
    table = pd.read_csv("marks.txt", header=None, names=["first", "second", "admitted"])
    marks = table[["first", "second"]]
    centre = marks.mean()
    spread = marks.std()
    scaled = (marks - centre) / spread
    scaled.insert(0, "ones", 1)
    A = np.matrix(scaled.values)
    b = np.matrix(table[["admitted"]].values)
    start = np.zeros(3)
    first_loss = loss(start, A, b, 2)
    w = fmin_tnc(loss, start, slope, args=(A, b, 2), disp=0)[0]
    guesses = [1 if chance >= 0.5 else 0 for chance in logistic(A * np.matrix(w).T)]
    share = np.mean(guesses == table["admitted"])
    print(first_loss, f"{share:.1%}")


if __name__ == "__main__":
    main()
