function results = ex6(varargin)
  % Exercise 6: support vector machines.
  %
  % ex6 runs on the bundled data, and ex6(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The data");
  data = lesson.load("ex6data1.mat");
  [X, y] = deal(data.X, data.y);
  labels = {"xlabel", "x_1", "ylabel", "x_2", "legend", {"y = 1", "y = 0"}};
  if lesson.draw
    plotData(X, y);
    lesson.figure("data1", "Data set 1", labels{:});
  end

  lesson.step("The widest margin");
  for C = [1, 100]
    model = svmTrain(X, y, C, @linearKernel, 1e-9);
    accuracy = 100 * mean(svmPredict(model, X) == y);
    lesson.report(sprintf("line_%d", C), sprintf("b and w with C = %d", C), [model.b; model.w]);
    lesson.report(sprintf("accuracy_%d", C), "Its training accuracy (%)", accuracy);
    if lesson.draw
      visualizeBoundaryLinear(X, y, model);
      lesson.figure("line", sprintf("Linear kernel, C = %d", C), labels{:});
    end
  end

  lesson.step("The Gaussian kernel");
  x1 = [1; 2; 1];
  x2 = [0; 4; -1];
  sim = gaussianKernel(x1, x2, 2);
  lesson.report("kernel", "Of (1, 2, 1) and (0, 4, -1), with σ = 2", sim);

  lesson.step("A curved boundary");
  data = lesson.load("ex6data2.mat");
  [X, y] = deal(data.X, data.y);
  if lesson.draw
    plotData(X, y);
    lesson.figure("data2", "Data set 2", labels{:});
  end
  model = svmTrain(X, y, 1, @(x1, x2) gaussianKernel(x1, x2, 0.1));
  accuracy = 100 * mean(svmPredict(model, X) == y);
  lesson.report("accuracy_curve", "Training accuracy with C = 1, σ = 0.1 (%)", accuracy);
  if lesson.draw
    visualizeBoundary(X, y, model);
    lesson.figure("curve", "Gaussian kernel, C = 1, σ = 0.1", labels{:});
  end

  lesson.step("Choosing C and σ");
  data = lesson.load("ex6data3.mat");
  [X, y] = deal(data.X, data.y);
  [Xval, yval] = deal(data.Xval, data.yval);
  if lesson.draw
    plotData(X, y);
    lesson.figure("data3", "Data set 3", labels{:});
  end
  [C, sigma] = dataset3Params(X, y, Xval, yval);
  model = svmTrain(X, y, C, @(x1, x2) gaussianKernel(x1, x2, sigma));
  accuracy = 100 * mean(svmPredict(model, Xval) == yval);
  lesson.report("chosen", "C and σ", [C, sigma]);
  lesson.report("accuracy_chosen", "Their validation accuracy (%)", accuracy);
  if lesson.draw
    visualizeBoundary(X, y, model);
    lesson.figure("chosen", sprintf("Gaussian kernel, C = %g, σ = %g", C, sigma), labels{:});
  end

  if nargout, results = lesson.results; end
end
