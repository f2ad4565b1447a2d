function [theta, J_history] = gradientDescent(X, y, theta, alpha, num_iters)
  % On the Cholesky factor of [X y]' [X y]: one product a step, and every cost at the end.
  Xty = X' * y;
  R = chol([X' * X, Xty; Xty', y' * y]);
  step = eye(rows(R)) - alpha / rows(X) * [R(:, 1:end - 1)' * R; zeros(1, rows(R))];
  t = [theta; -1];
  route = zeros(rows(R), num_iters);
  for k = 1:num_iters
    route(:, k) = t = step * t;
  end
  theta = t(1:end - 1);
  J_history = sumsq(R * route)' / (2 * rows(X));
end
