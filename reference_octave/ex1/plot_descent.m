function plot_descent(thetas, steps)
  % Add the path of a descent to the contours. thetas(k, :) is theta after steps(k) steps.
  hold on;
  plot(thetas(:, 1), thetas(:, 2), "r.-");
  text(thetas(:, 1), thetas(:, 2), num2str(steps(:)), "VerticalAlignment", "bottom");
end
