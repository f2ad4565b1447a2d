function [J, grad] = costFunctionReg(theta, X, y, lambda)
  % costFunction plus the penalty lambda |theta(2:end)|^2 / 2m, and its gradient.
  %
  % X is m x n with its ones column first; y is m x 1; theta and grad are n x 1.
  m = length(y);
  [J, grad] = costFunction(theta, X, y);

  % Regularise all but the intercept
  J += lambda / (2 * m) * sumsq(theta(2:end));
  grad(2:end) += lambda / m * theta(2:end);
end
