function [J, grad] = linearRegCostFunction(X, y, theta, lambda)
  % Regularised least-squares cost and gradient. With w = [0; theta(2:end)],
  %
  %   J = (|X theta - y|^2 + lambda |w|^2) / 2m,   grad = (X' (X theta - y) + lambda w) / m.
  %
  % X is m x n with its ones column first; y is m x 1; theta and grad are n x 1.
  m = length(y);
  errors = X * theta - y;
  J = errors' * errors / (2 * m);
  grad = X' * errors / m;

  % Regularise all but the intercept
  J += lambda / (2 * m) * sumsq(theta(2:end));
  grad(2:end) += lambda / m * theta(2:end);
end
