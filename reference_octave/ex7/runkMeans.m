function [centroids, idx] = runkMeans(X, initial_centroids, max_iters, plot_progress = false)
  % max_iters rounds of k-means on X (m x n), from initial_centroids (K x n).
  %
  % idx (m x 1) is from before the last move. plot_progress draws each round.
  K = rows(initial_centroids);
  centroids = initial_centroids;
  for i = 1:max_iters
    % Assign, then move
    previous = centroids;
    idx = findClosestCentroids(X, centroids);
    centroids = computeCentroids(X, idx, K);
    if plot_progress
      plotProgresskMeans(X, centroids, previous, idx, K, i);
    end
  end
end
