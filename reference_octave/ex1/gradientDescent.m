function [theta, J_history] = gradientDescent(X, y, theta, alpha, num_iters)
  % Take num_iters steps of theta <- theta - alpha X' (X theta - y) / m.
  %
  % X is m x n with its ones column first; y is m x 1; theta is n x 1.
  % J_history is num_iters x 1, and entry k is the cost after step k.
  m = length(y);
  J_history = zeros(num_iters, 1);
  errors = X * theta - y;

  for k = 1:num_iters
    theta = theta - alpha / m * (X' * errors);
    errors = X * theta - y;
    J_history(k) = errors' * errors / (2 * m);
  end
end
