function results = ex1_multi(varargin)
  % Exercise 1: linear regression with several variables.
  %
  % ex1_multi runs on the bundled data, and ex1_multi(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The houses");
  data = lesson.load("ex1data2.txt");
  X = data(:, 1:2);
  y = data(:, 3);
  house = [1650, 3];
  lesson.report("first_rows", "Area, bedrooms, price", data(1:min(10, end), :));

  lesson.step("Feature normalisation");
  [X_norm, mu, sigma] = featureNormalize(X);
  X_norm = [ones(rows(X), 1), X_norm];
  house_norm = (house - mu) ./ sigma;  % with the training set's mu and sigma
  lesson.report("mu", "mu", mu);
  lesson.report("sigma", "sigma", sigma);

  lesson.step("Gradient descent, α = 0.01");
  alpha = 0.01;
  num_iters = 400;
  [theta, J_history] = gradientDescentMulti(X_norm, y, zeros(3, 1), alpha, num_iters);
  price = [1, house_norm] * theta;
  lesson.report("theta_descent", "θ", theta);
  lesson.report("price_descent", "Price of 1650 sq ft, 3 beds", price);
  if lesson.draw
    figure(); plot(1:num_iters, J_history);
    lesson.figure("convergence", "Descent at α = 0.01", "xlabel", "Step", "ylabel", "Cost J");
  end

  lesson.step("Choosing the learning rate");
  [alphas, J_histories, diverged] = learning_rate_sweep(X_norm, y);
  lesson.report("diverging_rates", "Rates that diverge", alphas(diverged));
  if lesson.draw
    plot_learning_rates(alphas, J_histories, diverged);
    lesson.figure("learning_rates", "Cost against step, by learning rate");
  end
  theta = gradientDescentMulti(X_norm, y, zeros(3, 1), 0.3, num_iters);
  price = [1, house_norm] * theta;
  lesson.report("theta_fast", "θ with α = 0.3", theta);
  lesson.report("price_fast", "Price of 1650 sq ft, 3 beds", price);

  lesson.step("The normal equation, on the raw features");
  theta = normalEqn([ones(rows(X), 1), X], y);
  price = [1, house] * theta;
  lesson.report("theta_normal", "θ", theta);
  lesson.report("price_normal", "Price of 1650 sq ft, 3 beds", price);

  if nargout, results = lesson.results; end
end
