function plotDecisionBoundary(theta, X, y)
  % Scatter the examples in a new figure, with the boundary theta' x = 0.
  %
  % X is either m x 3 (ones and two exam scores) or the m x 28 result of mapFeature.
  plotData(X(:, 2:3), y);
  hold on;
  if columns(X) <= 3
    ends = [min(X(:, 2)) - 2, max(X(:, 2)) + 2];
    plot(ends, -(theta(1) + theta(2) * ends) / theta(3), "b-");
    legend("Admitted", "Not admitted", "Decision boundary");
    axis([30, 100, 30, 100]);
  else
    [u, v] = meshgrid(linspace(-1, 1.5, 50));
    z = reshape(mapFeature(u(:), v(:)) * theta, size(u));
    contour(u, v, z, [0, 0], "LineColor", "b", "LineWidth", 2);
  end
  hold off;
end
