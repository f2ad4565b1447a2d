function results = ex3(varargin)
  % Exercise 3: one-vs-all logistic regression.
  %
  % ex3 runs on the bundled data, and ex3(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data");
  data = lesson.load("ex3data1.mat");
  X = data.X;
  y = data.y;  % label 10 is the digit 0
  num_labels = 10;
  rand_indices = randperm(numel(y));
  if lesson.draw
    figure(); displayData(X(rand_indices(1:min(100, end)), :));
    lesson.figure("digits", "100 of the digits");
  end

  lesson.step("The vectorised cost");
  theta_t = [-2; -1; 1; 2];
  X_t = [ones(5, 1), reshape(1:15, 5, 3) / 10];
  y_t = [1; 0; 1; 0; 1];
  lambda_t = 3;
  [J, grad] = lrCostFunction(theta_t, X_t, y_t, lambda_t);
  lesson.report("test_cost", "J on a small test", J);
  lesson.report("test_grad", "Its gradient", grad);

  lesson.step("Training ten classifiers, λ = 0.1");
  lambda = 0.1;
  all_theta = oneVsAll(X, y, num_labels, lambda);
  lesson.report("all_theta_shape", "Shape of all_theta", size(all_theta));

  lesson.step("Prediction");
  pred = predictOneVsAll(all_theta, X);
  lesson.report("accuracy", "Training accuracy (%)", 100 * mean(pred == y));

  if nargout, results = lesson.results; end
end
