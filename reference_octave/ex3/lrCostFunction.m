function [J, grad] = lrCostFunction(theta, X, y, lambda)
  % The same as ex2's costFunctionReg, which is already vectorised.
  [J, grad] = costFunctionReg(theta, X, y, lambda);
end
