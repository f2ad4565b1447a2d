function [alphas, J_histories, diverged] = learning_rate_sweep( ...
    X, y, alphas = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3], num_iters = 50)
  % Run gradientDescent from zero at each learning rate, for num_iters (default 50) steps.
  %
  % X is m x n with its ones column first. J_histories is num_iters x numel(alphas);
  % alphas and diverged come back as columns. A rate has diverged when its last cost is
  % not finite, or rose in the last step by more than 1e-9 times the cost at zero.
  start = zeros(columns(X), 1);
  J_start = computeCost(X, y, start);
  J_histories = zeros(num_iters, length(alphas));
  diverged = false(length(alphas), 1);

  for k = 1:length(alphas)
    [~, J_histories(:, k)] = gradientDescent(X, y, start, alphas(k), num_iters);
    J = [J_start; J_histories(:, k)];
    diverged(k) = num_iters > 0 && !(J(end) - J(end - 1) <= 1e-9 * J_start);
  end
  alphas = alphas(:);
end
