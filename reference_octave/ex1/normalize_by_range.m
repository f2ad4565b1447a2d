function [X_norm, mu, sigma] = normalize_by_range(X)
  % featureNormalize, with max - min in place of the standard deviation.
  mu = mean(X, 1);
  sigma = max(X, [], 1) - min(X, [], 1);
  X_norm = (X - mu) ./ sigma;
end
