function [C, sigma] = dataset3Params(X, y, Xval, yval)
  % The C and sigma of the Gaussian SVM that makes the fewest errors on the validation set.
  %
  % X is m x n and Xval is mval x n, without ones; y and yval are columns of 0s and 1s.
  % A tie goes to the lowest C, and then to the lowest sigma.
  values = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30];
  errors = zeros(8, 8);
  for j = 1:8
    kernel = @(x1, x2) gaussianKernel(x1, x2, values(j));
    for i = 1:8
      model = svmTrain(X, y, values(i), kernel);
      errors(i, j) = mean(svmPredict(model, Xval) != yval);
    end
  end

  % The first of the lowest, row by row
  [j, i] = find(errors' == min(errors(:)), 1);
  C = values(i);
  sigma = values(j);
end
