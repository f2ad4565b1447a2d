function visualizeBoundary(X, y, model)
  % Scatter the examples (m x 2) in a new figure, with the curve f = 0.
  plotData(X, y);
  limits = axis();
  [x1, x2] = meshgrid(linspace(limits(1), limits(2), 100), linspace(limits(3), limits(4), 100));
  K = kernel_matrix([x1(:), x2(:)], model.X, model.kernelFunction);
  f = K * (model.alphas .* model.y) + model.b;
  hold on;
  contour(x1, x2, reshape(f, size(x1)), [0, 0], "LineColor", "b", "LineWidth", 2);
  hold off;
end
