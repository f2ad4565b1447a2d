function all_theta = oneVsAll(X, y, num_labels, lambda, max_iter = 50)
  % Train a logistic classifier for each label: row c of all_theta fits y == c.
  %
  % X is m x n, without ones; y is m x 1, with labels 1..num_labels; all_theta is
  % num_labels x (n + 1). Each fit is max_iter (default 50) fmincg searches from zero.
  [m, n] = size(X);
  X = [ones(m, 1), X];
  all_theta = zeros(num_labels, n + 1);
  options = struct("MaxIter", max_iter);

  for c = 1:num_labels
    is_c = double(y == c);
    cost = @(theta) lrCostFunction(theta, X, is_c, lambda);
    theta = fmincg(cost, zeros(n + 1, 1), options);
    all_theta(c, :) = theta;
  end
end
