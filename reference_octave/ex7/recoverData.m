function X_rec = recoverData(Z, U, K)
  % The points that Z (m x K) stands for, in the original features. X_rec is m x n.
  U_reduce = U(:, 1:K);
  X_rec = Z * U_reduce';
end
