function [error_train, error_val] = ...
    classifier_learning_curve(X, y, Xval, yval, num_labels, lambda, sizes, max_iter = 50)
  % The fraction that oneVsAll misclassifies, against the number of training examples.
  %
  % Entry k trains on the first sizes(k) rows (default 1:m) for max_iter (default 50)
  % searches, and is scored on those rows and on the whole validation set.
  % X and Xval have no ones; labels run 1..num_labels; each error is numel(sizes) x 1.
  if nargin < 7
    sizes = 1:rows(X);
  end
  error_train = error_val = zeros(numel(sizes), 1);
  for k = 1:numel(sizes)
    X_seen = X(1:sizes(k), :);
    y_seen = y(1:sizes(k));
    all_theta = oneVsAll(X_seen, y_seen, num_labels, lambda, max_iter);
    error_train(k) = mean(predictOneVsAll(all_theta, X_seen) != y_seen);
    error_val(k) = mean(predictOneVsAll(all_theta, Xval) != yval);
  end
end
