function J = computeCostMulti(X, y, theta)
  % The same as computeCost, which takes any number of features.
  J = computeCost(X, y, theta);
end
