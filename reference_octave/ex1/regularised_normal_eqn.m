function theta = regularised_normal_eqn(X, y, lambda)
  % Solve (X' X + lambda L) theta = X' y, where L is the identity less its first entry.
  L = diag([0, ones(1, columns(X) - 1)]);
  theta = pinv(X' * X + lambda * L) * X' * y;
end
