function [J, grad] = costFunctionReg(theta, X, y, lambda)
m = length(y);
h = sigmoid(X * theta);
penalty = lambda / (2 * m) * sum(theta(2:end) .^ 2);
J = -(y' * log(h) + (1 - y)' * log(1 - h)) / m + penalty;
grad = X' * (h - y) / m;
grad(2:end) = grad(2:end) + lambda / m * theta(2:end);
end
