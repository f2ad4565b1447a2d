function plot_cost_contours(theta0, theta1, J, theta)
  % The bowl of J from above in a new figure, with a cross at theta.
  figure();
  contour(theta0, theta1, J', logspace(-2, 3, 20));
  hold on;
  plot(theta(1), theta(2), "rx", "MarkerSize", 10, "LineWidth", 2);
  xlabel('\theta_0');
  ylabel('\theta_1');
end
