function plotDataPoints(X, idx, K)
  % Scatter the first two columns of X, with a hue for each of the K clusters in idx.
  hues = hsv(K + 1);
  scatter(X(:, 1), X(:, 2), 15, hues(idx, :));
end
