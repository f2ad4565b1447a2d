function [J, grad] = costFunction(theta, X, y)
  % Logistic cost and gradient. With h = sigmoid(X theta),
  %
  %   J = -mean(y log h + (1 - y) log(1 - h)),   grad = X' (h - y) / m.
  %
  % X is m x n with its ones column first; y is m x 1, of 0s and 1s; theta and
  % grad are n x 1. J is NaN or Inf once an entry of h rounds to 0 or 1.
  m = length(y);
  z = X * theta;
  h = sigmoid(z);
  log_h = log(h); log_not_h = log(1 - h);

  J = -(y' * log_h + (1 - y)' * log_not_h) / m;
  grad = X' * (h - y) / m;
end
