function results = ex2_reg(varargin)
  % Exercise 2: regularised logistic regression.
  %
  % ex2_reg runs on the bundled data, and ex2_reg(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The microchips");
  data = lesson.load("ex2data2.txt");
  X = mapFeature(data(:, 1), data(:, 2));
  y = data(:, 3);
  labels = {"xlabel", "Microchip test 1", "ylabel", "Microchip test 2"};
  if lesson.draw
    plotData(data(:, 1:2), y);
    lesson.figure("data", "Microchips", "legend", {"Accepted", "Rejected"}, labels{:});
  end

  lesson.step("Regularised cost and gradient");
  initial_theta = zeros(columns(X), 1);
  [cost, grad] = costFunctionReg(initial_theta, X, y, 1);
  lesson.report("cost_at_zero", "J at θ = 0, λ = 1", cost);
  lesson.report("grad_at_zero", "Its gradient, first five", grad(1:5));
  test_theta = ones(columns(X), 1);
  [cost, grad] = costFunctionReg(test_theta, X, y, 10);
  lesson.report("cost_at_ones", "J at θ = 1, λ = 10", cost);
  lesson.report("grad_at_ones", "Its gradient, first five", grad(1:5));

  lesson.step("A good fit, an overfit and an underfit");
  options = optimset("GradObj", "on", "MaxIter", 400);
  for lambda = [1, 0, 100]
    [theta, J] = fminunc(@(t) costFunctionReg(t, X, y, lambda), initial_theta, options);
    p = predict(theta, X);
    accuracy = 100 * mean(p == y);
    lesson.report(sprintf("fitted_cost_%d", lambda), sprintf("J with λ = %d", lambda), J);
    lesson.report(sprintf("accuracy_%d", lambda), "Its training accuracy (%)", accuracy);
    if lesson.draw
      plotDecisionBoundary(theta, X, y);
      names = {"Accepted", "Rejected", "Decision boundary"};
      lesson.figure("lambda", sprintf("λ = %d", lambda), "legend", names, labels{:});
    end
  end

  if nargout, results = lesson.results; end
end
