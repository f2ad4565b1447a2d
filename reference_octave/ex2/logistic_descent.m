function [theta, J_history] = logistic_descent(X, y, theta, alpha, num_iters, lambda = 0)
  % Take num_iters steps of theta <- theta - alpha grad on costFunctionReg.
  %
  % X is m x n with its ones column first; y is m x 1; theta is n x 1; lambda defaults to 0.
  % J_history is num_iters x 1, and entry k is the cost after step k.
  J_history = zeros(num_iters, 1);
  [~, grad] = costFunctionReg(theta, X, y, lambda);
  for k = 1:num_iters
    theta = theta - alpha * grad;
    [J_history(k), grad] = costFunctionReg(theta, X, y, lambda);
  end
end
