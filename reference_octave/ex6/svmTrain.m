function model = svmTrain(X, Y, C, kernelFunction, tol = 1e-3, max_passes = 5)
  % Train a support vector machine. With y = 2 Y - 1 and K(i, j) the kernel of examples i and j,
  %
  %   maximise sum(alphas) - (alphas .* y)' K (alphas .* y) / 2
  %   where 0 <= alphas <= C and alphas' y = 0.
  %
  % X is m x n, without ones; Y is m x 1, of 0s and 1s. The model keeps the examples whose
  % alpha is above 0. max_passes has no effect: nothing here is random, so tol alone decides.
  y = 2 * Y(:) - 1;
  K = kernel_matrix(X, X, kernelFunction);

  % Solve for beta = alphas .* y
  low = min(C * y, 0);
  high = max(C * y, 0);
  beta = alternate_with_newton(@smo, K, y, low, high, tol, 1e6);
  b = intercept(y - K * beta, beta, low, high, tol);

  % Keep the support vectors
  keep = beta != 0;
  model = struct("X", X(keep, :), "y", y(keep), "alphas", abs(beta(keep)), "b", b, "w", X' * beta);
  model.kernelFunction = kernelFunction;
end

function beta = smo(K, g, low, high, tol, max_steps)
  % Maximise g' beta - beta' K beta / 2, where low <= beta <= high and sum(beta) = 0.
  beta = zeros(size(g));
  diagonal = diag(K);
  for iter = 1:max_steps
    % Raise the entry with the largest gradient that has room to rise
    rising = merge(beta < high, g, -Inf);
    [~, i] = max(rising);
    slope = merge(beta > low, rising(i) - g, 0);
    if max(slope) <= tol
      break;
    end

    % Lower the entry that gains most: slope^2 / (2 curvature)
    curvature = max(diagonal(i) + diagonal - 2 * K(:, i), 1e-12);
    [~, j] = max(slope ./ sqrt(curvature));

    % Go to the top of that parabola, or as far as the bounds allow
    step = min([slope(j) / curvature(j), high(i) - beta(i), beta(j) - low(j)]);
    beta(i) += step;
    beta(j) -= step;
    g -= step * (K(:, i) - K(:, j));
  end
end

function b = intercept(g, beta, low, high, tol)
  % The middle of the range of b that the optimum allows.
  rounding = 1e-12 * max(abs(beta));
  at_least = max(g(beta < high - rounding));
  at_most = min(g(beta > low + rounding));
  if at_least - at_most > max(2 * tol, 1e-6)
    error("svmTrain could not reach the optimum: scale the features, or lower C");
  end
  b = mean([at_least, at_most]);  % one is empty if Y has one class
end
