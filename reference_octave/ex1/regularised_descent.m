function [theta, J_history] = regularised_descent(X, y, theta, alpha, num_iters, lambda)
  % gradientDescent, with lambda |theta(2:end)|^2 / 2m added to the cost.
  m = length(y);
  J_history = zeros(num_iters, 1);
  for k = 1:num_iters
    theta = theta - alpha / m * (X' * (X * theta - y) + lambda * [0; theta(2:end)]);
    J_history(k) = computeCost(X, y, theta) + lambda / (2 * m) * sumsq(theta(2:end));
  end
end
