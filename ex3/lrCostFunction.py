"""Exercise 3 asks for costFunctionReg again, without loops. It has none already."""

from mlclass.ex2.costFunctionReg import costFunctionReg

lrCostFunction = costFunctionReg
