function theta = normalEqn(X, y)
  % The least-squares theta in one step, from X' X theta = X' y.
  %
  % X is m x n with its ones column first; y is m x 1; theta is n x 1.
  % If X is rank-deficient, pinv picks the shortest theta.
  theta = pinv(X' * X) * X' * y;
end
