function [mu, sigma2] = estimateGaussian(X)
  % The mean and the variance (divisor m) of each column of X (m x n). Both are n x 1.
  mu = mean(X, 1)';
  sigma2 = mean((X - mu') .^ 2, 1)';
end
