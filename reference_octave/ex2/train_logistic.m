function [theta, J] = train_logistic(X, y, lambda, max_iter = 400)
  % Minimise costFunctionReg by at most max_iter (default 400) fminunc iterations from zero.
  %
  % X is m x n with its ones column first; y is m x 1; theta is n x 1, and J is its cost.
  cost = @(theta) costFunctionReg(theta, X, y, lambda);
  initial_theta = zeros(columns(X), 1);
  options = struct("GradObj", "on", "MaxIter", max_iter);
  [theta, J] = fminunc(cost, initial_theta, options);
end
