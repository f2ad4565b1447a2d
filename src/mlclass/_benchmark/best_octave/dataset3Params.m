function [C, sigma] = dataset3Params(X, y, Xval, yval)
  % Many machines take each SMO step together, a column each, on shared kernel matrices.
  values = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30];
  squares = @(A) max(sumsq(A, 2) + sumsq(X, 2)' - 2 * A * X', 0);
  [D, Dval] = deal(squares(X), squares(Xval));
  kernel = @(D, sigma) exp(max(D * (-0.5 / sigma ^ 2), -300));
  together = max(floor(6e6 / numel(D)), 1);
  errors = zeros(8, 8);
  for start = 1:together:8
    group = start:min(start + together - 1, 8);
    K = [arrayfun(@(j) kernel(D, values(j)), group, "UniformOutput", false){:}];
    [beta, b] = smo(K, 2 * y - 1, repmat(values, 1, numel(group)), repelem(group - start, 8));
    for j = group
      k = 8 * (j - start) + (1:8);
      errors(j, :) = sum((kernel(Dval, values(j)) * beta(:, k) + b(k) >= 0) != yval, 1);
    end
  end
  [j, i] = find(errors == min(errors(:)), 1);
  [C, sigma] = deal(values(i), values(j));
end

function [found, b] = smo(K, y, C, block)
  m = numel(y);
  scale = 1 ./ sqrt(max(2 - 2 * K, 1e-12));
  [found, b, running] = deal(zeros(m, numel(C)), zeros(size(C)), 1:numel(C));
  [first, starts] = deal(block * m, (running - 1) * m);
  g = repmat(y, 1, numel(C));
  [up, down] = deal(max(y * C, 0), max(-y * C, 0));
  [cannot_rise, cannot_fall] = deal(merge(up > 0, 0, -Inf), merge(down > 0, 0, Inf));
  while !isempty(running)
    [top, i] = max(g + cannot_rise);
    slope = top - g;
    slope -= cannot_fall;
    gap = max(slope);
    if any(done = gap <= 1e-3)
      found(:, running(done)) = (y > 0) .* down(:, done) - (y < 0) .* up(:, done);
      b(running(done)) = top(done) - gap(done) / 2;
      state = {running, first, C, g, up, down, cannot_rise, cannot_fall};
      state = cellfun(@(a) a(:, !done), state, "UniformOutput", false);
      [running, first, C, g, up, down, cannot_rise, cannot_fall] = state{:};
      starts = starts(1:numel(running));
      continue;
    end

    scales = scale(:, first + i);
    slope .*= scales;
    [gain, j] = max(slope);
    at_i = starts + i;
    at_j = starts + j;
    step = min(gain .* scales(at_j), min(up(at_i), down(at_j)));
    up(at_i) = left = up(at_i) - step;
    down(at_i) = C - left;
    cannot_rise(at_i) = merge(left > 1e-12, 0, -Inf);
    cannot_fall(at_i) = 0;
    down(at_j) = left = down(at_j) - step;
    up(at_j) = C - left;
    cannot_fall(at_j) = merge(left > 1e-12, 0, Inf);
    cannot_rise(at_j) = 0;
    change = K(:, first + i);
    change -= K(:, first + j);
    g -= change .* step;
  end
end
