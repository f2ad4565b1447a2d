function plotData(X, y)
  % Scatter the rows of X (m x 2) in a new figure: a plus where y is 1, a circle where it is 0.
  figure();
  plot(X(y == 1, 1), X(y == 1, 2), "k+", "MarkerSize", 7);
  hold on;
  plot(X(y == 0, 1), X(y == 0, 2), "ko", "MarkerSize", 7, "MarkerFaceColor", "y");
  hold off;
end
