function [error_train, error_val] = learningCurve(X, y, Xval, yval, lambda)
  % Solved exactly, from running sums, with every error measured at the end.
  [m, n] = size(X);
  sums = cumsum(permute([X, y], [2, 3, 1]) .* permute([X, y], [3, 2, 1]), 3);
  A = sums(1:n, 1:n, :) + full(diag([0, repmat(lambda, 1, n - 1)]));
  b = squeeze(sums(1:n, end, :));
  T = zeros(n, m);
  for i = 1:m
    T(:, i) = A(:, :, i) \ b(:, i);
  end
  squares = squeeze(sums(end, end, :))' - dot(T, b) - lambda * sumsq(T(2:end, :), 1);
  error_train = (squares ./ (2:2:2 * m))';
  [~, R] = qr([Xval, yval], 0);
  error_val = sumsq(R * [T; -ones(1, m)], 1)' / (2 * rows(Xval));
end
