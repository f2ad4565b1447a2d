function results = ex1(varargin)
  % Exercise 1: linear regression with one variable.
  %
  % ex1 runs on the bundled data, and ex1(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data");
  data = lesson.load("ex1data1.txt");
  X = [ones(rows(data), 1), data(:, 1)];
  y = data(:, 2);
  if lesson.draw
    plotData(X(:, 2), y);
    lesson.figure("data", "Profit against population");
  end

  lesson.step("Warm-up");
  lesson.report("identity", "Identity matrix", warmUpExercise());

  lesson.step("The cost");
  J = computeCost(X, y, zeros(2, 1));
  lesson.report("cost_at_zero", "J at θ = (0, 0)", J);
  J = computeCost(X, y, [-1; 2]);
  lesson.report("cost_at_guess", "J at θ = (-1, 2)", J);

  lesson.step("Gradient descent");
  iterations = 1500;
  alpha = 0.01;
  [theta, J_history] = gradientDescent(X, y, zeros(2, 1), alpha, iterations);
  lesson.report("theta", "θ", theta);
  lesson.report("final_cost", "J after the last step", J_history(end));
  predict1 = [1, 3.5] * theta;
  predict2 = [1, 7] * theta;
  lesson.report("profit_35k", "Profit for 35,000 people", predict1 * 10000);
  lesson.report("profit_70k", "Profit for 70,000 people", predict2 * 10000);
  if lesson.draw
    plotData(X(:, 2), y);
    hold on; plot(X(:, 2), X * theta);
    lesson.figure("fit", "The fitted line", "legend", {"Training data", "Linear regression"});
  end

  lesson.step("The shape of J");
  theta0_vals = linspace(-10, 10, 100);
  theta1_vals = linspace(-1, 4, 100);
  J_vals = zeros(100, 100);
  for i = 1:100
    for j = 1:100
      t = [theta0_vals(i); theta1_vals(j)];
      J_vals(i, j) = computeCost(X, y, t);
    end
  end
  lesson.report("grid_minimum", "Lowest J on the grid", min(J_vals(:)));
  if lesson.draw
    plot_cost_surface(theta0_vals, theta1_vals, J_vals);
    lesson.figure("surface", "The cost is a bowl");
    steps = [0, 1, 10, 400, iterations];
    thetas = zeros(numel(steps), 2);
    for k = 2:numel(steps)
      thetas(k, :) = gradientDescent(X, y, zeros(2, 1), alpha, steps(k));
    end
    plot_cost_contours(theta0_vals, theta1_vals, J_vals, theta);
    plot_descent(thetas, steps);
    lesson.figure("contours", "Contours of the cost, and the path of the descent");
  end

  if nargout, results = lesson.results; end
end
