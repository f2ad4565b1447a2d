function idx = findClosestCentroids(X, centroids)
  % For each row of X (m x n), the number of the nearest row of centroids (K x n).
  %
  % idx is m x 1. On a tie the lowest number wins.
  m = rows(X);
  K = rows(centroids);

  % The squared distance from every example to each centroid
  distances = zeros(m, K);
  for k = 1:K
    distances(:, k) = sum((X - centroids(k, :)) .^ 2, 2);
  end

  % The nearest
  [~, idx] = min(distances, [], 2);
end
