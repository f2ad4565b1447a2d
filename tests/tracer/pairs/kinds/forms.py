import numpy as np


def damped(x):
    return min(x, 4.5) / 3


y = np.array([[2.1], [3.7], [7.3], [1.9], [4.4]])
p = np.array([2.6, 5.2, 4.1, 0.3, 3.9])
total = np.sum(p * y.ravel())
count = np.sum(y > 2)
none = np.sum(y > 9)
spread = y.std(ddof=1)
odd = y[::2]
price = y.ravel() @ p / 7
price = p @ y.ravel() / 7
powers = [np.ones(5)]
for _ in range(3):
    following = y.ravel() * powers[-1]
    powers = [*powers, following]
powers = np.array(powers).T
sums = np.zeros(3)
for k in range(3):
    sums[k] += np.sum((y[: k + 1] - y[: k + 1].mean()) ** 2)
picks = np.array([1, 2, 3, 5, 8, 13, 21, 34, 55, 89]) - 1
lowest = np.sqrt(picks.min() + 2)
roots = np.sqrt(picks + 1)
levels = np.zeros(6)
for k in range(6):
    levels[k] = damped(k + 1)
