function plotFit(min_x, max_x, mu, sigma, theta, p)
  % Add a fitted polynomial of degree p to the current axes, a little beyond min_x..max_x.
  %
  % mu and sigma (1 x p) are those that normalised the training powers; theta is (p + 1) x 1.
  x = (min_x - 15:0.05:max_x + 25)';
  X_poly = [ones(rows(x), 1), (polyFeatures(x, p) - mu) ./ sigma];
  hold on;
  plot(x, X_poly * theta, "b--", "LineWidth", 2);
  hold off;
end
