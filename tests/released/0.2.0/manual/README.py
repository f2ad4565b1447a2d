from mlclass.ex2 import costFunctionReg

J, grad = costFunctionReg([0, 0], [[1, 2], [1, 5]], [0, 1], 1)
print(f"{J:.3f}")  # prints: 0.693
