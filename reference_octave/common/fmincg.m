function [x, costs, count] = fmincg(objective, x, options = struct(), varargin)
  % Minimise [F, gradient] = objective(x, varargin{:}) by conjugate gradients, from column x.
  %
  % This is the method of C. E. Rasmussen (2002) that the course uses: Polak-Ribiere
  % directions, and a polynomial line search that ends on the strong Wolfe conditions.
  %
  % options.MaxIter (default 100) is the budget: N > 0 allows N line searches, and N < 0
  % allows -N evaluations. A pair [N, r] also scales the very first step by r.
  % costs is a column holding F after each successful search; count is the budget spent.
  [budget, count_evaluations, first_step] = budget_in(options);
  if nargin > 3 || ischar(objective)
    objective = @(x) feval(objective, x, varargin{:});
  end

  [F, g] = objective(x);
  [p, slope, t] = steepest_descent(g, first_step);
  costs = [];
  count = double(count_evaluations);
  failed_before = false;

  while count < budget
    count += 1;
    allowed = merge(count_evaluations, min(20, budget - count), 20);
    [found, trial, value, h, t, moves] = line_search(objective, x, F, p, slope, t, allowed);
    count += count_evaluations * moves;

    if found
      x = trial;
      F = value;
      costs(end + 1, 1) = F;
      [p, slope, t] = conjugate_direction(g, h, p, slope, t);
    elseif failed_before
      break;  % two failures in a row are how a converged run ends
    else
      [p, slope, t] = steepest_descent(h, 1);  % h is the abandoned trial's gradient
    end
    g = h;
    failed_before = !found;
  end
end

function [budget, count_evaluations, first_step] = budget_in(options)
  % How much may be spent, whether it is counted in evaluations, and the first step's scale.
  N = 100;
  if isfield(options, "MaxIter") && !isempty(options.MaxIter)
    N = options.MaxIter;
  end
  budget = abs(N(1));
  count_evaluations = N(1) < 0;
  first_step = merge(numel(N) > 1, N(end), 1);
end

function [p, slope, t] = steepest_descent(g, scale)
  % The direction straight downhill, the slope along it, and a cautious opening step.
  p = -g;
  slope = -(p' * p);
  t = scale / (1 - slope);
end

function [p, new_slope, t] = conjugate_direction(g, h, p, slope, t)
  % The next direction, slope and opening step, after the gradient has gone from g to h.
  p = (h' * h - g' * h) / (g' * g) * p - h;
  new_slope = h' * p;
  if new_slope > 0
    [p, new_slope] = steepest_descent(h, 1);
  end
  t *= min(100, slope / (new_slope - realmin));  % min ignores a NaN ratio
end
