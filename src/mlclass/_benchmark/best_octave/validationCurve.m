function [lambda_vec, error_train, error_val] = validationCurve(X, y, Xval, yval)
  % Solved exactly, from one X' X.
  lambda_vec = default_lambdas();
  A = X' * X;
  b = X' * y;
  L = diag([0, ones(1, columns(X) - 1)]);
  T = zeros(columns(X), numel(lambda_vec));
  for k = 1:numel(lambda_vec)
    T(:, k) = (A + lambda_vec(k) * L) \ b;
  end
  error_train = sumsq(X * T - y, 1)' / (2 * rows(X));
  error_val = sumsq(Xval * T - yval, 1)' / (2 * rows(Xval));
end
