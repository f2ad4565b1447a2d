function p = multivariateGaussian(X, mu, Sigma2)
  % The normal density at each row of X (m x n), with mean mu. p is m x 1.
  %
  % Sigma2 is a covariance matrix (n x n), or a vector of variances.
  n = numel(mu);

  % Measure each example in standard deviations from the mean
  if isvector(Sigma2)
    sigma = sqrt(Sigma2(:)');
    Z = (X - mu(:)') ./ sigma;
  else
    L = chol(Sigma2, "lower");
    sigma = diag(L);
    Z = ((L ./ sigma) \ ((X - mu(:)') ./ sigma')')';  % free of units
  end

  % Add logarithms, because the determinant itself soon overflows
  log_p = -sum(Z .^ 2, 2) / 2 - sum(log(sigma)) - n / 2 * log(2 * pi);
  p = exp(log_p);
end
