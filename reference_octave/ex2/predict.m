function p = predict(theta, X)
  % 1 where sigmoid(X theta) >= 0.5, and 0 elsewhere.
  %
  % X is m x n with its ones column first; theta is n x 1; p is m x 1.
  h = sigmoid(X * theta);
  p = double(h >= 0.5);
end
