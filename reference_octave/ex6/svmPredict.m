function pred = svmPredict(model, X)
  % 1 for each example with f >= 0, and 0 for the rest, where
  %
  %   f(x) = sum(alphas .* y .* kernel of each support vector and x) + b.
  %
  % X is m x n, or one example as a column; pred is m x 1.
  if columns(X) == 1 && columns(model.X) > 1
    X = X';
  end
  K = kernel_matrix(X, model.X, model.kernelFunction);
  f = K * (model.alphas .* model.y) + model.b;
  pred = double(f >= 0);
end
