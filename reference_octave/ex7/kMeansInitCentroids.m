function centroids = kMeansInitCentroids(X, K)
  % K different rows of X (m x n), chosen at random. centroids is K x n.
  randidx = randperm(rows(X));
  centroids = X(randidx(1:K), :);
end
