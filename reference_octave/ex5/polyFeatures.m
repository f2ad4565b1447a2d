function X_poly = polyFeatures(X, p)
  % The powers [X, X.^2, ..., X.^p] of one column. X is m x 1; X_poly is m x p.
  X_poly = X .^ (1:p);
end
