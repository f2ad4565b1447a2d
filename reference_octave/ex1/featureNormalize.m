function [X_norm, mu, sigma] = featureNormalize(X)
  % Centre and scale each column, X_norm = (X - mu) ./ sigma.
  %
  % X is m x n; mu and sigma are 1 x n. sigma is the standard deviation with
  % divisor m - 1. A constant column gives 0 / 0.
  mu = mean(X, 1);
  sigma = std(X, 0, 1);
  X_norm = (X - mu) ./ sigma;
end
