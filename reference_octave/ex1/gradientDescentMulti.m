function [theta, J_history] = gradientDescentMulti(X, y, theta, alpha, num_iters)
  % The same as gradientDescent, which takes any number of features.
  [theta, J_history] = gradientDescent(X, y, theta, alpha, num_iters);
end
