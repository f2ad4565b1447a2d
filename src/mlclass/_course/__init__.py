"""The course's functions and drivers: a module for each exercise, collected by `registry`."""

EXERCISES = ("ex1", "ex2", "ex3", "ex4", "ex5", "ex6", "ex7", "ex8")
