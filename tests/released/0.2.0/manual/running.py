from mlclass.ex1 import computeCost

try:
    computeCost([[1], [2]], [3, 4], [0, 0])
except ValueError as error:
    print(error)  # prints: X has 1 column but theta has 2 entries: add the column of ones
