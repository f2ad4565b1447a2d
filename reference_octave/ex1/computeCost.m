function J = computeCost(X, y, theta)
  % Least-squares cost, J = |X theta - y|^2 / 2m.
  %
  % X is m x n with its ones column first; y is m x 1; theta is n x 1.
  m = length(y);
  errors = X * theta - y;
  J = errors' * errors / (2 * m);
end
