function model = svmTrain(X, Y, C, kernelFunction, tol = 1e-3, max_passes = 5)
  % The course's method, written from a description of it, with its faults: random partners,
  % small moves thrown away, and a Gaussian matrix made from powers of one kernel value.
  rand("state", sum(Y) + max_passes);
  y = 2 * Y - 1;
  m = rows(X);
  K = X * X';
  if strfind(func2str(kernelFunction), "gaussian")
    K = kernelFunction(1, 0) .^ (sumsq(X, 2) + (sumsq(X, 2)' - 2 * K));
  end

  [a, b, idle] = deal(zeros(m, 1), 0, 0);
  while idle < max_passes
    idle += 1;
    for i = 1:m
      miss = b + K(i, :) * (a .* y) - y(i);
      if !((y(i) * miss < -tol && a(i) < C) || (y(i) * miss > tol && a(i) > 0))
        continue;
      end
      j = mod(i + floor(rand() * (m - 1)), m) + 1;
      errors = [miss, b + K(j, :) * (a .* y) - y(j)];
      ends = sort(a(j) + y(i) * y(j) * (a(i) - [0, C]));
      curvature = K(i, i) + K(j, j) - 2 * K(i, j);
      unclipped = a(j) - y(j) * diff(errors) / curvature;
      move = min(max(unclipped, max(ends(1), 0)), min(ends(2), C)) - a(j);
      if curvature <= 0 || abs(move) < tol
        continue;
      end
      a([i, j]) += [-y(i) * y(j); 1] * move;
      choices = b - errors - y(j) * move * [0, K(j, j) - K(i, j)];  % the first lacks a term
      inside = find(a([i, j]) > 0 & a([i, j]) < C, 1);
      b = mean(choices(ifelse(isempty(inside), 1:2, inside)));
      idle = 0;
    end
  end
  model = struct("X", X(a > 0, :), "y", y(a > 0), "alphas", a(a > 0), "b", b, ...
                 "w", X' * (a .* y), "kernelFunction", kernelFunction);
end
