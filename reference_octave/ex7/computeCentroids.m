function centroids = computeCentroids(X, idx, K)
  % The mean of each cluster: row k averages the rows of X (m x n) whose idx (m x 1) is k.
  %
  % centroids is K x n. A cluster with no examples starts again from the mean of them all.
  n = columns(X);
  centroids = zeros(K, n);
  for k = 1:K
    % The examples in cluster k, or all of them if it has none
    members = X(idx == k, :);
    if isempty(members)
      members = X;
    end

    % Their mean
    centroids(k, :) = mean(members, 1);
  end
end
