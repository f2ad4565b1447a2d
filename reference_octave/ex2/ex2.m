function results = ex2(varargin)
  % Exercise 2: logistic regression.
  %
  % ex2 runs on the bundled data, and ex2(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data");
  data = lesson.load("ex2data1.txt");
  X = [ones(rows(data), 1), data(:, 1:2)];
  y = data(:, 3);
  labels = {"xlabel", "Exam 1 score", "ylabel", "Exam 2 score"};
  if lesson.draw
    plotData(X(:, 2:end), y);
    lesson.figure("data", "Applicants", "legend", {"Admitted", "Not admitted"}, labels{:});
  end

  lesson.step("The sigmoid");
  g = sigmoid([-5; 0; 5]);
  lesson.report("sigmoid", "At -5, 0, 5", g);

  lesson.step("Cost and gradient");
  initial_theta = zeros(3, 1);
  [cost, grad] = costFunction(initial_theta, X, y);
  lesson.report("cost_at_zero", "J at θ = 0", cost);
  lesson.report("grad_at_zero", "Its gradient", grad);
  test_theta = [-24; 0.2; 0.2];
  [cost, grad] = costFunction(test_theta, X, y);
  lesson.report("cost_at_test", "J at θ = (-24, 0.2, 0.2)", cost);
  lesson.report("grad_at_test", "Its gradient", grad);

  lesson.step("Training with fminunc");
  options = optimset("GradObj", "on", "MaxIter", 400);
  [theta, cost] = fminunc(@(t) costFunction(t, X, y), initial_theta, options);
  lesson.report("fitted_cost", "J", cost);
  lesson.report("theta", "θ", theta);
  if lesson.draw
    plotDecisionBoundary(theta, X, y);
    names = {"Admitted", "Not admitted", "Decision boundary"};
    lesson.figure("boundary", "The decision boundary", "legend", names, labels{:});
  end

  lesson.step("Prediction");
  prob = sigmoid([1, 45, 85] * theta);
  lesson.report("probability", "P(admitted) at 45, 85", prob);
  p = predict(theta, X);
  lesson.report("accuracy", "Training accuracy (%)", 100 * mean(p == y));

  if nargout, results = lesson.results; end
end
