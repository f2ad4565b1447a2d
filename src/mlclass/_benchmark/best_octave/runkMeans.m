function [centroids, idx] = runkMeans(X, centroids, max_iters)
  % One product ranks the centroids, in single precision. Rounding decides the close calls.
  [m, n] = size(X);
  K = rows(centroids);
  A = single([X, ones(m, 1)]');
  for i = 1:max_iters
    [~, idx] = min(single([-2 * centroids, sumsq(centroids, 2)]) * A, [], 1);
    counts = accumarray(idx', 1, [K, 1]);
    for j = 1:n
      centroids(:, j) = __accumarray_sum__(idx, X(:, j), K) ./ counts;
    end
  end
  idx = idx';
end
