function results = ex3_nn(varargin)
  % Exercise 3: a neural network's forward pass, with weights that are already trained.
  %
  % ex3_nn runs on the bundled data, and ex3_nn(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data and the weights");
  data = lesson.load("ex3data1.mat");
  X = data.X;
  y = data.y;  % label 10 is the digit 0
  weights = lesson.load("ex3weights.mat");
  Theta1 = weights.Theta1;
  Theta2 = weights.Theta2;
  sel = randperm(numel(y));
  if lesson.draw
    figure(); displayData(X(sel(1:min(100, end)), :));
    lesson.figure("digits", "100 of the digits");
  end

  lesson.step("The network's predictions");
  pred = predict(Theta1, Theta2, X);
  lesson.report("accuracy", "Training accuracy (%)", 100 * mean(pred == y));

  lesson.step("One digit at a time");
  rp = randperm(numel(y))(1:min(9, end));
  digits = zeros(numel(rp), 1);
  for i = 1:numel(rp)
    pred = predict(Theta1, Theta2, X(rp(i), :));
    digits(i) = mod(pred, 10);
  end
  lesson.report("sample_digits", "Predicted, true", [digits, mod(y(rp), 10)]);
  if lesson.draw
    plot_labelled_digits(X(rp, :), cellstr(num2str(digits, "predicted %d")));
    lesson.figure("predictions", "What the network reads");
  end

  if nargout, results = lesson.results; end
end
