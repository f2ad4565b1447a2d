function plot_cost_surface(theta0, theta1, J)
  % The bowl of J in a new figure, where J(i, j) is the cost at (theta0(i), theta1(j)).
  figure();
  rim = min([J([1, end], :)(:); J(:, [1, end])(:)]);  % the highest ring that closes
  contour3(theta0, theta1, J', linspace(min(J(:)), rim, 30));
  xlabel('\theta_0');
  ylabel('\theta_1');
end
