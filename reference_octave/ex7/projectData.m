function Z = projectData(X, U, K)
  % The coordinates of each row of X (m x n) along the first K columns of U. Z is m x K.
  U_reduce = U(:, 1:K);
  Z = X * U_reduce;
end
