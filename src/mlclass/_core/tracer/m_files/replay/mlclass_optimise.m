function varargout = mlclass_optimise(optimiser, cost, start, varargin)
  % Run `optimiser`, and return Python's result if it solved the same problem: see
  % optimiser_replay.py. mlclass_optimise(runs) stores Python's runs. mlclass_optimise() ends the
  % replay, and returns a row {file, line, outcome, actual, expected} for each run that it examined.
  persistent runs log used_count;  % the used runs come last, since a port may omit a repetition
  if nargin == 0
    varargout = {log};
    munlock();
    return;
  elseif nargin == 1
    mlock();  % scripts begin with `clear all`
    [runs, log, used_count] = deal(optimiser, cell(0, 5), 0);
    return;
  end

  [varargout{1:max(nargout, 1)}] = optimiser(cost, start, varargin{:});
  candidates = find(cellfun(@(run) numel(run.point) == numel(start), runs(:)'));
  if isempty(candidates) || numel(varargin) > 1
    return;
  end
  evaluate = @(point) feval(cost, reshape(point, size(start)));
  try  % the cost may not be defined at Python's points
    [k, row] = find_run(runs, candidates, evaluate, start);
    if row{1} == 0
      row = compare_results(runs{k}, evaluate, start, varargout{1}, varargin{:});
    end
    if row{1} == 0
      varargout{1} = reshape(runs{k}.point, size(varargout{1}));
      if nargout > 1 && ! isempty(varargout{2})
        varargout{2}(end) = evaluate(runs{k}.point);
      end
    end
    if k > numel(runs) - used_count
      if row{1} != 0
        return;
      end
    elseif row{1} != 1  % a run with another cost may belong to a later call
      runs = runs([1:k - 1, k + 1:end, k]);
      used_count += 1;
    end
    caller = dbstack()(2);
    log(end + 1, :) = [{caller.file, caller.line}, row];
  end
end

function [k, row] = find_run(runs, candidates, evaluate, start)
  % Return the first of `candidates` with Octave's cost and gradient, or else why the first lacks it.
  MAX_CANDIDATES = 40;  % bounds the evaluations when a port omits or reorders runs
  for k = candidates(1:min(end, MAX_CANDIDATES))
    row = compare_problems(runs{k}, evaluate);
    if any(row{1} == [0, 5])
      return;
    elseif k == candidates(1)
      first_row = row;
    end
  end
  [k, row] = deal(candidates(1), first_row);
  if ! is_near(runs{k}.start, start, 1e-8)  % its parameters may be in another order
    row{1} = 4;
  end
end

function row = compare_problems(run, evaluate)
  RTOL = 1e-7;  % of the largest value; two formulas for one cost differ by rounding error only
  row = {0, 0, 0};
  scale = abs(run.costs{1});
  for k = numel(run.costs):-1:1
    [actual, expected] = deal(run.costs{k}, evaluate(run.cost_points{k}));
    if k > 1 && k == numel(run.costs) && isnan(expected) && isfinite(actual)
      row = {5, actual, expected};  % the earlier points may still show another cost
      continue;
    end
    % Where a logarithm overflows, equivalent formulas give NaN, Inf or a large number.
    is_comparable = k == numel(run.costs) || (isfinite(expected) && abs(expected) <= scale);
    if is_comparable && ! (abs(actual - expected) <= RTOL * max(abs(expected), RTOL * scale))
      row = {1, actual, expected};
      return;
    end
  end
  for k = 1:numel(run.gradients)
    try
      [J, expected] = evaluate(run.gradient_points{k});
    catch
      return;  % Octave's cost has no gradient
    end
    [difference, index] = max(abs(run.gradients{k}(:) - expected(:)));
    if difference > RTOL * max(abs([expected(:); run.gradients{1}(:)]))
      row = {1, run.gradients{k}(index), expected(index)};
      return;
    end
  end
end

function row = compare_results(run, evaluate, start, own_point, options = struct())
  % The share of Octave's decrease in cost that Python must reach: converged, or at the same limit
  MIN_DECREASE = merge(run.limit && run.iteration_count >= run.limit, 0.5, 0.99);
  row = {0, 0, 0};
  if is_near(run.point, own_point, 1e-3)
    return;
  end
  [initial, actual, expected] = deal(evaluate(start), evaluate(run.point), evaluate(own_point));
  has_limits = run.limit && isfield(options, "MaxIter") && ! isempty(options.MaxIter);
  if ! is_near(run.start, start, 1e-8)
    row = {4, 0, 0};
  elseif has_limits && run.limit != options.MaxIter ...
         && run.iteration_count >= min(run.limit, options.MaxIter)  % else neither limit applies
    row = {2, run.limit, options.MaxIter};
  elseif ! (initial - actual >= MIN_DECREASE * (initial - expected))
    row = {3, actual, expected};
  end
end

function result = is_near(actual, expected, rtol)
  result = all(abs(actual(:) - expected(:)) <= rtol * max(abs(expected(:))));
end
