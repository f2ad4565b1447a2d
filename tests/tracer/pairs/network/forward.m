function [J, p] = forward(params, X, y)
  Theta1 = reshape(params(1:25 * 401), 25, 401);
  Theta2 = reshape(params(25 * 401 + 1:end), 10, 26);
  m = rows(X);
  a2 = tanh([ones(m, 1), X] * Theta1');
  h = [ones(m, 1), a2] * Theta2';
  J = 0;
  for i = 1:m
    J = J + sum((h(i, :) - ((1:10) == y(i))) .^ 2) / m;
  end
  [~, p] = max(h, [], 2);
end
