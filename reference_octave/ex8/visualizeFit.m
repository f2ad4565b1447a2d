function visualizeFit(X, mu, sigma2)
  % Draw X (m x 2) as blue crosses, with the Gaussian's contours at 1e-20, 1e-17, ... 1e-2.
  [X1, X2] = meshgrid(0:0.5:35);
  p = multivariateGaussian([X1(:), X2(:)], mu, sigma2);
  plot(X(:, 1), X(:, 2), "bx");
  hold on;
  contour(X1, X2, reshape(p, size(X1)), 10 .^ (-20:3:-2));
end
