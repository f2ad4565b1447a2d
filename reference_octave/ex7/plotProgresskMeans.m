function plotProgresskMeans(X, centroids, previous, idx, K, i)
  % Add round i of k-means to the current axes: the clusters, and each centroid's move.
  hold on;
  plotDataPoints(X, idx, K);
  plot(centroids(:, 1), centroids(:, 2), "kx", "MarkerSize", 10, "LineWidth", 2);
  for k = 1:K
    drawLine(previous(k, :), centroids(k, :), "k-");
  end
  title(sprintf("Round %d", i));
end
