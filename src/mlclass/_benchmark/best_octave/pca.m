function [U, S] = pca(X)
  % Divide and conquer. Octave's default SVD is far slower, and its eig twice as slow.
  svd_driver("gesdd", "local");
  [U, S, ~] = svd(X' * X / rows(X));
end
