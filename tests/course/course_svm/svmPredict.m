function pred = svmPredict(model, X)
  % The course's method, written from a description of it: only a linear kernel gets its b.
  f = X * model.w + model.b;
  if strfind(func2str(model.kernelFunction), "gaussian")
    squares = sumsq(X, 2) + (sumsq(model.X, 2)' - 2 * X * model.X');
    f = model.kernelFunction(1, 0) .^ squares * (model.alphas .* model.y);
  end
  pred = double(f >= 0);
end
