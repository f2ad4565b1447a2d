function visualizeBoundaryLinear(X, y, model)
  % Scatter the examples (m x 2) in a new figure, with a linear model's boundary w' x + b = 0.
  plotData(X, y);
  limits = axis();
  [x1, x2] = meshgrid(limits(1:2), limits(3:4));
  f = model.w(1) * x1 + model.w(2) * x2 + model.b;
  hold on;
  contour(x1, x2, f, [0, 0], "LineColor", "b", "LineWidth", 2);
  hold off;
end
