function [J, grad] = costFunctionReg(theta, X, y, lambda)
  % One exponential and one logarithm for each example.
  m = rows(X);
  z = X * theta;
  odds = exp(z);
  total = 1 + odds;
  theta(1) = 0;
  J = (sum(log(total)) - y' * z + lambda / 2 * (theta' * theta)) / m;
  odds ./= total;
  odds -= y;
  grad = (X' * odds + lambda * theta) / m;
end
