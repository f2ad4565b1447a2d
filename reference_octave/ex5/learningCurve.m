function [error_train, error_val] = learningCurve(X, y, Xval, yval, lambda, sizes)
  % Training and validation error against the number of training examples.
  %
  % Entry k trains with lambda on the first sizes(k) rows (default 1:m), and is scored
  % without the penalty on those rows and on the whole validation set.
  % X and Xval have their ones column first; each error is numel(sizes) x 1.
  if nargin < 6, sizes = 1:length(y); end
  error_train = zeros(length(sizes), 1);
  error_val = zeros(length(sizes), 1);

  for k = 1:length(sizes)
    i = sizes(k);
    % Train with the penalty, and measure without it
    theta = trainLinearReg(X(1:i, :), y(1:i), lambda);
    error_train(k) = computeCost(X(1:i, :), y(1:i), theta);
    error_val(k) = computeCost(Xval, yval, theta);
  end
end
