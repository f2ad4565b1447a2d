import time

import numpy as np
from scipy import integrate, linalg

began = time.time()
body = {"G": 6.674e-11, "M": 5.972e24}
r = np.array([7e6, 0])
v = np.array([0, 8200.0])
dt = 10
height = np.empty(600)
for n in range(600):
    a = -body["G"] * body["M"] * r / np.linalg.norm(r) ** 3
    v += a * dt
    r += v * dt
    height[n] = np.linalg.norm(r) - 6.371e6
spectrum = np.fft.fft(height - height.mean())
strongest = np.abs(spectrum[:300]).argmax()
A = linalg.hilbert(7)
b = A @ np.ones(7)
x = np.linalg.solve(A, b)
residual = np.linalg.norm(A @ x - b)
D, V = np.linalg.eig(np.cov(height[:50], height[100:150]))
area, _ = integrate.quad(lambda t: np.exp(-(t**2)), 0, 2)
elapsed = time.time() - began
