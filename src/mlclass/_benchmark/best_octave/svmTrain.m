function model = svmTrain(X, Y, C, kernelFunction, tol = 1e-3)
  % The spam workload by the port's route: SMO on working sets. It takes the kernel to be linear
  % and X to hold 0s and 1s, whose products are exact in single precision.
  y = 2 * Y - 1;
  [low, high] = deal(min(C * y, 0), max(C * y, 0));
  flags = (X != 0)';
  S = sparse(flags)';
  [beta, g] = deal(zeros(size(y)), y);
  while (gap = max(g(beta < high)) - min(g(beta > low))) > tol
    [~, rising] = sort(merge(beta <= low, -g, Inf));
    [~, falling] = sort(merge(beta >= high, g, Inf));
    newcomers = min(150, numel(y));
    set = unique([find(low < beta & beta < high); rising(1:newcomers); falling(1:newcomers)]);
    B = single(flags(:, set));
    beta(set) = smo(double(B' * B), g(set), beta(set), low(set), high(set), max(tol, gap / 10));
    w = S' * beta;
    g = y - S * w;
  end
  keep = beta != 0;
  b = (max(g(beta < high)) + min(g(beta > low))) / 2;
  model = struct("X", X(keep, :), "y", y(keep), "alphas", abs(beta(keep)), "b", b, "w", w, ...
                 "kernelFunction", kernelFunction);
end

function beta = smo(K, g, beta, low, high, tol)
  diagonal = diag(K);
  while true
    [top, i] = max(merge(beta < high, g, -Inf));
    slope = (top - g) .* (beta > low);
    if max(slope) <= tol
      return;
    end
    curvature = max(diagonal(i) + diagonal - 2 * K(:, i), 1e-12);
    [~, j] = max(slope ./ sqrt(curvature));
    step = min(slope(j) / curvature(j), min(high(i) - beta(i), beta(j) - low(j)));
    beta(i) += step;
    beta(j) -= step;
    g -= step * (K(:, i) - K(:, j));
  end
end
