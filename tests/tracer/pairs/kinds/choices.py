import numpy as np

best = -1
where = 0
for k in range(1, 41):
    score = np.sin(k / 7) * k
    if score < 0.5:
        continue
    if score > best:
        best = score
        where = k / 4
low, high = 0, 2
while high - low > 1e-6:
    middle = (low + high) / 2
    if middle**2 > 2:
        high = middle
    else:
        low = middle
if low > 1:  # noqa: SIM108
    side = np.sqrt(low)
else:
    side = np.exp(low) / 3
