function results = ex8(varargin)
  % Exercise 8: anomaly detection.
  %
  % ex8 runs on the bundled data, and ex8(directory) on the course's.
  addpath(fileparts(mfilename("fullpath")));
  lesson = Lesson(varargin{:});

  lesson.step("The servers");
  data = lesson.load("ex8data1.mat");
  [X, Xval, yval] = deal(data.X, data.Xval, data.yval);
  labels = {"xlabel", "Latency (ms)", "ylabel", "Throughput (mb/s)", "axis", [0, 30, 0, 30]};
  if lesson.draw
    figure();
    plot(X(:, 1), X(:, 2), "bx");
    lesson.figure("data", "Two readings from each server", labels{:});
  end

  lesson.step("Fitting a Gaussian");
  [mu, sigma2] = estimateGaussian(X);
  lesson.report("mu", "μ", mu);
  lesson.report("sigma2", "σ²", sigma2);
  if lesson.draw
    figure();
    visualizeFit(X, mu, sigma2);
    lesson.figure("fit", "Contours of the density", labels{:});
  end

  lesson.step("Choosing the threshold");
  p = multivariateGaussian(X, mu, sigma2);
  pval = multivariateGaussian(Xval, mu, sigma2);
  [epsilon, F1] = selectThreshold(yval, pval);
  outliers = p < epsilon;
  lesson.report("epsilon", "ε", epsilon);
  lesson.report("F1", "F1 on the validation set", F1);
  lesson.report("outliers", "Outliers", sum(outliers));
  if lesson.draw
    figure();
    visualizeFit(X, mu, sigma2);
    plot(X(outliers, 1), X(outliers, 2), "ro", "MarkerSize", 12);
    lesson.figure("outliers", "Circled: the servers with p < ε", labels{:});
  end

  lesson.step("Eleven readings from each server");
  data2 = lesson.load("ex8data2.mat");
  [mu_11, sigma2_11] = estimateGaussian(data2.X);
  p = multivariateGaussian(data2.X, mu_11, sigma2_11);
  pval = multivariateGaussian(data2.Xval, mu_11, sigma2_11);
  [epsilon, F1] = selectThreshold(data2.yval, pval);
  lesson.report("epsilon_11", "ε", epsilon);
  lesson.report("F1_11", "F1 on the validation set", F1);
  lesson.report("outliers_11", "Outliers", sum(p < epsilon));

  if nargout, results = lesson.results; end
end
