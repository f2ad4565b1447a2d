function results = ex4(varargin)
  % Exercise 4: train a 400-25-10 neural network by backpropagation.
  %
  % ex4 runs on the bundled data, and ex4(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data");
  data = lesson.load("ex4data1.mat");
  X = data.X;
  y = data.y;  % label 10 is the digit 0
  weights = lesson.load("ex4weights.mat");
  input_layer_size = columns(X);
  hidden_layer_size = rows(weights.Theta1);
  num_labels = rows(weights.Theta2);
  sizes = {input_layer_size, hidden_layer_size, num_labels};
  sel = randperm(numel(y));
  if lesson.draw
    figure(); displayData(X(sel(1:min(100, end)), :));
    lesson.figure("digits", "100 of the digits");
  end

  lesson.step("The sigmoid's gradient");
  g = sigmoidGradient([-1; -0.5; 0; 0.5; 1]);
  lesson.report("sigmoid_gradient", "At -1, -0.5, 0, 0.5, 1", g);

  lesson.step("The cost of the given weights");
  nn_params = [weights.Theta1(:); weights.Theta2(:)];
  for lambda = [0, 1, 3]
    J = nnCostFunction(nn_params, sizes{:}, X, y, lambda);
    lesson.report(sprintf("cost_%d", lambda), sprintf("J with λ = %d", lambda), J);
  end

  lesson.step("Checking backpropagation");
  for lambda = [0, 3]
    diff = checkNNGradients(lambda);
    lesson.report(sprintf("gradient_check_%d", lambda), ...
                  sprintf("Relative difference, λ = %d", lambda), diff);
  end

  lesson.step("Random weights to start from");
  initial_Theta1 = randInitializeWeights(input_layer_size, hidden_layer_size);
  initial_Theta2 = randInitializeWeights(hidden_layer_size, num_labels);
  initial_nn_params = [initial_Theta1(:); initial_Theta2(:)];
  lesson.report("initial_shape", "Shape of initial_Theta1", size(initial_Theta1));

  lesson.step("Training with fmincg, λ = 1");
  options = optimset("MaxIter", 50);
  lambda = 1;
  costFunction = @(p) nnCostFunction(p, sizes{:}, X, y, lambda);
  [nn_params, cost] = fmincg(costFunction, initial_nn_params, options);
  Thetas = roll_weights(nn_params, [sizes{:}]); [Theta1, Theta2] = Thetas{:};
  pred = predict(Theta1, Theta2, X);
  lesson.report("trained_cost", "J after 50 searches", cost(end));
  lesson.report("accuracy", "Training accuracy (%)", 100 * mean(pred == y));
  if lesson.draw
    figure(); displayData(Theta1(:, 2:end));
    lesson.figure("hidden_units", "What each hidden unit looks for");
  end

  if nargout, results = lesson.results; end
end
