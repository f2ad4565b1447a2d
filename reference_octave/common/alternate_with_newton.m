function beta = alternate_with_newton(smo, K, g, low, high, tol, max_steps)
  % smo's result, with Newton steps after each 10 m of its steps, as working_sets.py takes them.
  %
  % On unscaled features or with a large C, steps on pairs alone need millions of iterations.
  beta = zeros(size(g));
  steps = 10 * numel(g);
  for burst = 1:min(200, ceil(max_steps / steps))
    [down, up] = deal(low - beta, high - beta);
    step = smo(K, g - K * beta, down, up, tol, steps);
    beta = merge(step <= down, low, merge(step >= up, high, beta + step));
    gradient = g - K * beta;
    if all(max(gradient(beta < high)) - min(gradient(beta > low)) <= tol)
      break;
    end
    beta = take_newton_steps(K, gradient, beta, low, high, 1e6 * steps);
  end
end

function beta = take_newton_steps(K, g, beta, low, high, budget)
  % Move the entries between their bounds together: to the optimum, or to the next bound.
  %
  % g is the gradient at beta. A step on n entries uses n^3 of budget.
  warning("off", "Octave:nearly-singular-matrix", "local");
  warning("off", "Octave:singular-matrix", "local");
  while true
    free = find(low < beta & beta < high);
    n = numel(free);
    budget -= n ^ 3 + 1e6;
    if n < 2 || budget < 0
      break;
    end

    % The ridge makes H invertible, and the multiplier keeps the sum of beta at 0
    H = K(free, free);
    solutions = (H + 1e-14 * abs(trace(H)) * eye(n)) \ [g(free), ones(n, 1)];
    direction = solutions * [1; -sum(solutions(:, 1)) / sum(solutions(:, 2))];
    direction -= mean(direction);
    slope = g(free)' * direction;
    if !(slope > 0)
      break;
    end

    bound = merge(direction > 0, high(free), low(free));
    distances = abs((bound - beta(free)) ./ direction);
    len = min(min(distances), slope / max(direction' * H * direction, 0));
    moved = merge(distances <= len, bound, beta(free) + len * direction);
    g -= K(:, free) * (moved - beta(free));
    beta(free) = moved;
    if len < min(distances)
      break;
    end
  end
end
