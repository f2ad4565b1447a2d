function [U, S] = pca(X)
  % The principal components of X (m x n), which should be normalised first.
  %
  % Column k of U (n x n) is a direction, of either sign. S(k, k) is the variance along it.
  m = rows(X);

  % The covariance
  Sigma = X' * X / m;

  % Its eigenvectors, by falling variance
  [U, S, ~] = svd(Sigma);
end
