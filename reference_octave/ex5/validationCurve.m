function [lambda_vec, error_train, error_val] = ...
    validationCurve(X, y, Xval, yval, lambda_vec = default_lambdas())
  % Training and validation error against lambda.
  %
  % Entry k trains on every row with lambda_vec(k) (default: default_lambdas), and is
  % scored without the penalty. X and Xval have their ones column first; all three
  % outputs are columns.
  lambda_vec = lambda_vec(:);
  error_train = zeros(length(lambda_vec), 1);
  error_val = zeros(length(lambda_vec), 1);

  for k = 1:length(lambda_vec)
    % Train with the penalty, and measure without it
    theta = trainLinearReg(X, y, lambda_vec(k));
    error_train(k) = computeCost(X, y, theta);
    error_val(k) = computeCost(Xval, yval, theta);
  end
end
