function all_theta = oneVsAll(X, y, K, lambda, max_iter = 50)
  % Our joint trainer: fmincg's searches side by side, with two products by X for each round.
  [m, n] = size(X);
  Y = double(y == 1:K);
  stiffness = [0; repmat(lambda / m, n, 1)];
  gradients = @(errors, T) [sum(errors); X' * errors] / m + stiffness .* T;

  T = zeros(n + 1, K);
  Z = zeros(m, K);
  errors = 0.5 - Y;
  G = gradients(errors, T);
  F = repmat(log(2), 1, K);
  P = -G;
  slope = -sumsq(G);
  t = 1 ./ (1 - slope);
  found = false(1, K);

  for round = 1:max_iter
    D = X * P(2:end, :) + P(1, :);
    for k = 1:K
      z = Z(:, k);
      d = D(:, k);
      pull = stiffness .* [T(:, k), P(:, k)];
      c = [T(:, k)' * pull, P(:, k)' * pull(:, 2)] - [2 * Y(:, k)' * z, Y(:, k)' * d, 0] / m;
      [found(k), ~, value, ~, t(k)] = ...
        line_search(@(u) along(u, z, d, c), 0, F(k), 1, slope(k), t(k), 20);
      if found(k)
        F(k) = value;
      end
    end
    H = gradients(1 ./ (1 + exp(-Z - t .* D)) - Y, T + t .* P);
    T += (t .* found) .* P;
    Z += (t .* found) .* D;

    P = found .* (sumsq(H) - dot(G, H)) ./ sumsq(G) .* P - H;
    uphill = dot(H, P) > 0;
    P(:, uphill) = -H(:, uphill);
    new_slope = dot(H, P);
    t = merge(found, t .* min(100, slope ./ (new_slope - realmin)), 1 ./ (1 - new_slope));
    slope = new_slope;
    G = H;
  end
  all_theta = T';
end

function [J, slope] = along(u, z, d, c)
  % The cost at scores z + u d. c holds the quadratic in u that the penalty and the labels add.
  z += u * d;
  e = 1 + exp(-abs(z));
  J = sum(log(e) + max(z, 0)) / rows(z) + c(1) / 2 + u * c(2) + u^2 * c(3) / 2;
  slope = (d' * (0.5 + sign(z) .* (1 ./ e - 0.5))) / rows(z) + c(2) + u * c(3);
end
