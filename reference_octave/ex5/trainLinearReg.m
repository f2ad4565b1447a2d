function theta = trainLinearReg(X, y, lambda, max_iter = 200)
  % Minimise linearRegCostFunction by max_iter (default 200) fmincg searches from zero.
  %
  % X is m x n with its ones column first; y is m x 1; theta is n x 1.
  % On polynomial features with a small lambda, 200 searches stop short of the minimum.
  cost = @(theta) linearRegCostFunction(X, y, theta, lambda);
  initial_theta = zeros(columns(X), 1);
  theta = fmincg(cost, initial_theta, struct("MaxIter", max_iter));
end
