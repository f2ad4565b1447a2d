function results = ex5(varargin)
  % Exercise 5: bias against variance.
  %
  % ex5 runs on the bundled data, and ex5(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data");
  data = lesson.load("ex5data1.mat");
  X = data.X; y = data.y;
  Xval = data.Xval; yval = data.yval;
  Xtest = data.Xtest; ytest = data.ytest;
  sizes = cellstr(num2str((1:numel(y))', "i = %d"));
  view = [-4, 170];  % one scale for all the learning curves
  labels = {"xlabel", "Change in water level", "ylabel", "Water flowing out of the dam"};
  add_ones = @(X) [ones(rows(X), 1), X];
  if lesson.draw
    figure(); plot(X, y, "rx", "MarkerSize", 10);
    lesson.figure("data", "The training set", labels{:});
  end

  lesson.step("Cost and gradient");
  [J, grad] = linearRegCostFunction(add_ones(X), y, ones(2, 1), 1);
  lesson.report("cost", "J at θ = (1, 1), λ = 1", J);
  lesson.report("grad", "Its gradient", grad);

  lesson.step("A straight line");
  theta = trainLinearReg(add_ones(X), y, 0);
  lesson.report("line_theta", "θ", theta);
  if lesson.draw
    figure(); plot(X, y, "rx", "MarkerSize", 10);
    hold on; plot(X, add_ones(X) * theta);
    lesson.figure("line", "A straight line underfits", labels{:});
  end

  lesson.step("The line's learning curve");
  [error_train, error_val] = learningCurve(add_ones(X), y, add_ones(Xval), yval, 0);
  errors = [error_train, error_val];
  lesson.report("line_errors", "Train, validation", errors, sizes);
  if lesson.draw
    plot_learning_curve(error_train, error_val);
    lesson.figure("line_errors", "Learning curve of the line", "ylim", view);
  end

  lesson.step("Polynomial features");
  p = 8;
  [X_poly, mu, sigma] = featureNormalize(polyFeatures(X, p));
  X_poly = add_ones(X_poly);
  % The other sets take the training set's mu and sigma
  X_poly_val = add_ones((polyFeatures(Xval, p) - mu) ./ sigma);
  X_poly_test = add_ones((polyFeatures(Xtest, p) - mu) ./ sigma);
  lesson.report("first_normalised_row", "First normalised row", X_poly(1, :));

  lesson.step("Degree 8: high variance, a good fit, high bias");
  for lambda = [0, 1, 100]
    theta = trainLinearReg(X_poly, y, lambda);
    [error_train, error_val] = learningCurve(X_poly, y, X_poly_val, yval, lambda);
    errors = [error_train, error_val];
    key = sprintf("poly_errors_%d", lambda);
    lesson.report(key, sprintf("Train, validation: λ = %d", lambda), errors, sizes);
    if lesson.draw
      figure(); plot(X, y, "rx", "MarkerSize", 10);
      plotFit(min(X), max(X), mu, sigma, theta, p);
      limits = [min(y) - range(y), max(y) + range(y)];
      lesson.figure("fit", sprintf("Degree 8, λ = %d", lambda), "ylim", limits, labels{:});
      plot_learning_curve(error_train, error_val);
      lesson.figure(key, sprintf("Learning curve at degree 8, λ = %d", lambda), "ylim", view);
    end
  end

  lesson.step("Choosing λ on the validation set");
  [lambda_vec, error_train, error_val] = validationCurve(X_poly, y, X_poly_val, yval);
  errors = [error_train, error_val];
  lambdas = arrayfun(@(each) sprintf("λ = %g", each), lambda_vec, "UniformOutput", false);
  lesson.report("curve_errors", "Train, validation", errors, lambdas);
  if lesson.draw
    plot_validation_curve(lambda_vec, error_train, error_val);
    lesson.figure("validation_curve", "Validation curve");
  end
  [~, best] = min(error_val);
  theta = trainLinearReg(X_poly, y, lambda_vec(best));
  error_test = linearRegCostFunction(X_poly_test, ytest, theta, 0);
  lesson.report("best_lambda", "Best λ", lambda_vec(best));
  lesson.report("test_error", "Its test error", error_test);

  lesson.step("A learning curve averaged over 50 random draws");
  [error_train, error_val] = average_learning_curve(X_poly, y, X_poly_val, yval, 0.01);
  errors = [error_train, error_val];
  lesson.report("averaged_errors", "Train, validation: λ = 0.01", errors, sizes);
  if lesson.draw
    plot_learning_curve(error_train, error_val);
    lesson.figure("averaged_errors", "The mean of 50 learning curves, λ = 0.01", "ylim", view);
  end

  if nargout, results = lesson.results; end
end
