function theta = trainLinearReg(X, y, lambda)
  % Solved exactly.
  theta = (X' * X + diag([0, lambda * ones(1, columns(X) - 1)])) \ (X' * y);
end
